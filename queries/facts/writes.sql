-- Each file that a call wrote or may have, with when and below whom its task was at work. It is all that
-- concurrent-writes reads, so that the read model can compare the writes of different families.
-- needs: active_intervals, ancestry, bounded_calls, inferred_writes, tasks
WITH calls AS (
    SELECT task, position, step, time, took_effect, unnest(coalesce(paths, [NULL])) AS path, false AS inferred
    FROM bounded_calls
    WHERE effect = 'write' AND took_effect IS NOT FALSE
    UNION ALL
    SELECT task, position, step, time, true, path, true FROM inferred_writes
)
SELECT
    calls.task, calls.position, calls.time, took_effect, path, path_key(path) AS file, inferred,
    agent, host, context.files_shared, top, ancestors, waiting, began, last_seen, ended
FROM calls
JOIN tasks USING (task)
LEFT JOIN ancestry USING (task)
ASOF LEFT JOIN active_intervals ON active_intervals.task = calls.task AND active_intervals.from_step <= calls.step
