-- The queries of this folder give what a trace needs. Times are in microseconds since 1970.
SELECT
    tasks.* REPLACE (
        epoch_us(started_at) AS started_at, epoch_us(updated_at) AS updated_at, epoch_us(recorded_at) AS recorded_at
    ),
    ending.step AS end_step, epoch_us(ending.time) AS end_time,
    epoch_us(work.last) AS active_at
FROM tasks
LEFT JOIN timeline AS ending ON ending.position = tasks.end_position
LEFT JOIN (
    -- Without source times, the time of recording stands in.
    SELECT task, coalesce(max(time), max(recorded)) AS last
    FROM timeline
    WHERE kind LIKE 'task.%' OR kind LIKE 'tool.%' OR kind IN ('result.returned', 'result.delivered')
    GROUP BY task
) AS work ON work.task = tasks.task
