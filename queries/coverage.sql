-- What `ledger status` shows for each source and host. Times are the source's, not those of the import.
SELECT
    coalesce(tasks.runtime, if(writer LIKE 'import:%', writer[8:], NULL)) AS source,
    tasks.host,
    count(DISTINCT task) AS tasks,
    count(*) AS events,
    -- A verdict or a noticed edit says nothing about how fresh the source is.
    min(time) FILTER (kind NOT IN ('result.reconciled', 'source.changed')) AS oldest,
    max(time) FILTER (kind NOT IN ('result.reconciled', 'source.changed')) AS newest,
    count(*) FILTER (kind = 'source.changed') AS changed
FROM (SELECT task, kind, time, writer FROM events)
LEFT JOIN tasks USING (task)
GROUP BY ALL
ORDER BY ALL
