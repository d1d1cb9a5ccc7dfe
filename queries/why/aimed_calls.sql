-- Each call with each file that it was aimed at: its targets, and what its command line would change.
-- `action` and `source` are set only for the latter, and `text` only if the line holds all that it wrote there.
-- needs: projects, tool_calls
WITH aims AS (
    SELECT position, unnest(targets) AS target, -1 AS place, NULL AS action, NULL AS source, NULL AS text
    FROM tool_calls
    WHERE effect != 'read'
    UNION ALL
    SELECT position, target, place, action, source, text FROM shell_writes
    UNION ALL
    SELECT position, source, place, 'remove', NULL, NULL FROM shell_writes WHERE action = 'move'
)
SELECT
    position, task, normal_path(target, project) AS file, min(target) AS target,
    arg_max(action, place) AS action,
    arg_max(normal_path(source, project), if(action = 'move', place, NULL)) AS source,
    if(count(text) = count(action), string_agg(text, chr(10) ORDER BY place), NULL) AS text
FROM aims
JOIN tool_calls USING (position)
JOIN projects USING (task)
WHERE target IS NOT NULL
GROUP BY position, task, file
