-- The queries of this folder give what a trace needs. Times are in microseconds since 1970.
SELECT
    tasks.* REPLACE (
        epoch_us(started_at) AS started_at, epoch_us(updated_at) AS updated_at, epoch_us(recorded_at) AS recorded_at,
        epoch_us(active_from) AS active_from, epoch_us(active_at) AS active_at
    ),
    ending.step AS end_step, epoch_us(ending.time) AS end_time
FROM tasks
LEFT JOIN timeline AS ending ON ending.position = tasks.end_position
