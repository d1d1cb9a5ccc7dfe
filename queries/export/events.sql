-- The events to export, in each task's own order. A retracted one has no `step`.
-- Other events name a correction by `named`, the id of the event that it corrects.
-- A turn runs from instructions to the task's end. Instructions after an end begin the next turn.
WITH marked AS (
    SELECT
        *,
        kind = 'task.revised' AND revision > 1 AND lag(
            if(kind IN ('task.revised', 'task.ended'), kind, NULL) IGNORE NULLS
        ) OVER (PARTITION BY task ORDER BY step) = 'task.ended' AS reopens
    FROM timeline
),
turns AS (
    SELECT
        position, step, revision,
        1 + count(*) FILTER (reopens) OVER so_far AS turn,
        -- Where the source gives no time, the nearest one that it does give stands in.
        coalesce(last_value(time IGNORE NULLS) OVER so_far, min(time) OVER (PARTITION BY task)) AS near
    FROM marked
    WINDOW so_far AS (PARTITION BY task ORDER BY step ROWS UNBOUNDED PRECEDING)
),
cited_calls AS (
    SELECT call FROM events
    WHERE kind IN ('task.spawned', 'task.revised') AND coalesce(child, task) IN (SELECT task FROM exported)
)
SELECT
    position, id, coalesce(corrects, id) AS named, kind, task, step, turns.revision, coalesce(turn, 1) AS turn,
    coalesce(time, near, recorded) AS time, time IS NOT NULL AS timed, recorded,
    call, within, result, child
FROM events
LEFT JOIN turns USING (position)
LEFT JOIN exported USING (task)
WHERE whole
    -- For a task above the scope, leave out its tool calls and what concerns its other children.
    OR (NOT whole AND CASE
        WHEN coalesce(corrects, id) IN (FROM cited_calls) THEN true
        WHEN kind LIKE 'tool.%' THEN call IN (FROM cited_calls)
        WHEN child IS NOT NULL THEN child IN (SELECT task FROM exported)
        WHEN result IS NOT NULL THEN result IN (SELECT id FROM events SEMI JOIN exported USING (task))
        ELSE true
    END)
ORDER BY task, step, position
