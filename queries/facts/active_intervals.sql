-- The intervals in which a task was at work: each runs to an end, and later instructions begin the next.
-- Without a dated end, `last_seen` is only a lower bound on the end.
-- needs: timeline
WITH work AS (
    SELECT
        task, kind, step, position, time,
        count(*) FILTER (kind = 'task.ended')
            OVER (PARTITION BY task ORDER BY step ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS ends_before
    FROM timeline
    -- Verdicts and acknowledgements come long after, and are not the task's own doing.
    WHERE kind IN ('task.started', 'task.revised', 'task.spawned', 'task.ended', 'result.returned')
        OR kind LIKE 'tool.%'
)
SELECT
    task,
    min(step) AS from_step,
    arg_min(position, step) AS position,
    min(time) AS began,
    max(time) AS last_seen,
    bool_or(kind = 'task.ended' AND time IS NOT NULL) AS ended
FROM work
GROUP BY task, ends_before
HAVING bool_or(kind IN ('task.started', 'task.revised', 'tool.called'))
