-- What `ledger status` adds up for each source and host. Times are the source's, not those of the import.
SELECT
    task,
    coalesce(tasks.runtime, if(writer LIKE 'import:%', split_part(writer[8:], '@', 1), NULL)) AS source,
    tasks.host,
    count(*) AS events,
    epoch_us(min(time) FILTER (from_the_source)) AS oldest,
    epoch_us(max(time) FILTER (from_the_source)) AS newest,
    count(*) FILTER (kind = 'source.changed') AS changed
FROM (
    -- What people and imports add afterwards says nothing about how fresh the source is.
    SELECT
        task, kind, time, writer,
        kind != 'result.reconciled' AND NOT regexp_matches(kind, '^(bundle|content|finding|hold|revision|source)[.]') AS from_the_source
    FROM events
)
LEFT JOIN tasks USING (task)
GROUP BY ALL
