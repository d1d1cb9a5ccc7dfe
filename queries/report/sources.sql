-- Who reported: one row for each runtime and host, with the times of its first and last work in scope.
WITH work AS (
    SELECT task, count(*) AS entries, min(time) FILTER (is_work) AS first, max(time) FILTER (is_work) AS last
    FROM reported_entries
    GROUP BY task
)
SELECT
    runtime,
    host,
    count(*) FILTER (active) AS tasks,
    coalesce(sum(entries), 0) AS entries,
    min(first) AS first,
    max(last) AS last
FROM scope JOIN tasks USING (task) LEFT JOIN work USING (task)
WHERE active OR entries > 0
GROUP BY runtime, host
ORDER BY entries DESC, runtime, host
