-- What `ledger status` shows for each source and host. Times are the source's, not those of the import.
SELECT
    coalesce(tasks.runtime, if(writer LIKE 'import:%', split_part(writer[8:], '@', 1), NULL)) AS source,
    tasks.host,
    count(DISTINCT task) AS tasks,
    count(*) AS events,
    min(time) FILTER (from_the_source) AS oldest,
    max(time) FILTER (from_the_source) AS newest,
    count(*) FILTER (kind = 'source.changed') AS changed
FROM (
    -- What people and imports add afterwards says nothing about how fresh the source is.
    SELECT
        task, kind, time, writer,
        kind != 'result.reconciled' AND NOT regexp_matches(kind, '^(bundle|content|finding|hold|source)[.]') AS from_the_source
    FROM events
)
LEFT JOIN tasks USING (task)
GROUP BY ALL
ORDER BY ALL
