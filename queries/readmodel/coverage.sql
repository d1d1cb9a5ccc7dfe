-- What `ledger status` adds up for each source and host. Times are the source's, not those of the import.
SELECT
    task,
    coalesce(tasks.runtime, if(writer LIKE 'import:%', split_part(writer[8:], '@', 1), NULL)) AS source,
    tasks.host,
    count(*) AS events,
    epoch_us(min(time) FILTER (is_agents_work(kind, after_the_fact))) AS oldest,
    epoch_us(max(time) FILTER (is_agents_work(kind, after_the_fact))) AS newest,
    count(*) FILTER (kind = 'source.changed') AS changed
FROM (SELECT task, kind, after_the_fact, time, writer FROM events)
LEFT JOIN tasks USING (task)
GROUP BY ALL
