-- The calls that may have changed something, with the files that each wrote or may have.
SELECT
    done.task, agent, project, done.position, done.time, done.step, relation, tool, effect, outcome,
    coalesce(command, array_to_string(targets, ', '), arguments) AS subject,
    coalesce(files, []) AS files
FROM done
JOIN tool_calls USING (position)
LEFT JOIN commands USING (position)
LEFT JOIN (
    SELECT position, list(file ORDER BY file) AS files
    FROM aimed_calls JOIN tool_calls USING (position)
    WHERE action IS NOT NULL OR effect = 'write'
    GROUP BY position
) USING (position)
JOIN tasks ON tasks.task = done.task
WHERE may_have_acted(effect, outcome)
