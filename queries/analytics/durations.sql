-- description: Seconds from a task's first instructions to its last end, waiting included, by agent. Unknown
--   counts the tasks that have not ended, or whose times are missing or run backward.
WITH timed AS (
    SELECT
        coalesce(tasks.role, tasks.agent) AS agent,
        if(ended.time >= brief.time, epoch(ended.time - brief.time), NULL) AS seconds
    FROM tasks
    JOIN scope USING (task)
    LEFT JOIN revisions AS brief ON brief.task = tasks.task AND brief.revision = 1
    LEFT JOIN events AS ended ON ended.position = tasks.end_position
    WHERE active
)
SELECT
    agent,
    count(*) AS tasks,
    count(*) FILTER (seconds IS NULL) AS unknown,
    round(median(seconds), 1) AS median_s,
    round(quantile_disc(seconds, 0.95), 1) AS p95_s,
    round(max(seconds), 1) AS longest_s
FROM timed
GROUP BY agent
ORDER BY longest_s DESC, agent
