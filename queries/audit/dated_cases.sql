-- A case happened at each offending entry: its subject, the others of that kind and task, and its last entry, which
-- completes it. The rest, such as the limit that a call broke, only explain it. Its time is the latest of those in the
-- period, or else the latest of all. Where the source has no times, its task's stand in.
WITH cited AS (
    SELECT rowid AS row, entries[1] AS subject, unnest(entries) AS position FROM cases
),
moments AS MATERIALIZED (
    -- Numbers stand in for kind and task, since this has a row for much of the log.
    -- A foreign entry must not choose the period in which it is found.
    SELECT row, position = subject AS is_subject, if(needs_confirmation, recorded, time) AS time, recorded, hash(kind, task) AS sort
    FROM events JOIN cited USING (position)
),
extents AS (
    SELECT row, max(time) AS last, max(recorded) AS recorded, any_value(sort) FILTER (is_subject) AS sort
    FROM moments
    GROUP BY row
),
within_period AS (
    SELECT row, max(time) AS time
    FROM moments
    JOIN extents USING (row)
    -- The period is the same for all tasks.
    JOIN (SELECT DISTINCT since, until FROM scope) ON in_period(time, since, until)
    WHERE (moments.sort = extents.sort OR time = last) AND coalesce(since, until) IS NOT NULL
    GROUP BY row
)
SELECT cases.*, coalesce(within_period.time, extents.last, tasks.updated_at, extents.recorded) AS time
FROM cases
LEFT JOIN extents ON extents.row = cases.rowid
LEFT JOIN within_period ON within_period.row = cases.rowid
LEFT JOIN tasks USING (task)
