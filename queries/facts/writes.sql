-- Each file that a call wrote or may have, with when and below whom its task was at work. It is all that
-- concurrent-writes reads, so that the read model can compare the writes of different families.
-- needs: active_intervals, ancestry, bounded_calls, tasks
SELECT
    calls.task, calls.position, calls.time, took_effect, path, path_key(path) AS file,
    agent, host, context.files_shared, top, ancestors, waiting, began, last_seen, ended
FROM (SELECT *, unnest(coalesce(paths, [NULL])) AS path FROM bounded_calls) AS calls
JOIN tasks USING (task)
LEFT JOIN ancestry USING (task)
ASOF LEFT JOIN active_intervals ON active_intervals.task = calls.task AND active_intervals.from_step <= calls.step
WHERE effect = 'write' AND took_effect IS NOT FALSE
