-- A case happened at each offending entry: its subject, the others of that kind and task, and its last entry, which
-- completes it. The rest, such as the limit that a call broke, only explain it. Its time is the latest of those in the
-- period, or else the latest of all. Where the source has no times, its task's stand in.
WITH cited AS (
    SELECT rowid AS row, task, entries[1] AS subject, unnest(entries) AS position FROM cases
),
moments AS (
    SELECT
        row, cited.task, entry.time, entry.recorded,
        (entry.kind = first.kind AND entry.task = first.task)
            OR entry.time = max(entry.time) OVER (PARTITION BY row) AS offending
    FROM cited
    JOIN events AS entry USING (position)
    LEFT JOIN events AS first ON first.position = subject
),
latest AS (
    SELECT
        row,
        coalesce(max(time) FILTER (offending AND in_period(time, since, until)), max(time)) AS time,
        max(recorded) AS recorded
    FROM moments
    LEFT JOIN scope USING (task)
    GROUP BY row
)
SELECT cases.*, coalesce(latest.time, tasks.updated_at, latest.recorded) AS time
FROM cases
LEFT JOIN latest ON latest.row = cases.rowid
LEFT JOIN tasks USING (task)
