-- A case happened when the last entry that it cites did. Where the source has no times, its task's stand in.
WITH cited AS (
    SELECT rowid AS row, unnest(entries) AS position FROM cases
),
latest AS (
    SELECT row, max(time) AS time, max(recorded) AS recorded FROM cited JOIN events USING (position) GROUP BY row
)
SELECT cases.*, coalesce(latest.time, tasks.updated_at, latest.recorded) AS time
FROM cases
LEFT JOIN latest ON latest.row = cases.rowid
LEFT JOIN tasks USING (task)
