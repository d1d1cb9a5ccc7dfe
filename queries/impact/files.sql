SELECT
    max(file) AS path, max(relation) AS relation,  -- "under" sorts last.
    if(bool_or(effect = 'write' AND outcome = 'ok'), 'observed', 'inferred') AS basis,
    coalesce(list(position ORDER BY time, step) FILTER (relation = 'under'), []) AS calls_under,
    coalesce(list(position ORDER BY time, step) FILTER (relation = 'after'), []) AS calls_after
FROM (SELECT *, unnest(files) AS file FROM effects)
GROUP BY path_key(file)
ORDER BY min(time), min(position), path
