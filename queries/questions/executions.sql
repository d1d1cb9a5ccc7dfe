-- The calls that execute, with what is needed to find and read their command lines.
SELECT calls.position, task, tool, arguments, tasks.runtime, projects.project
FROM timeline AS calls
JOIN tasks USING (task)
JOIN projects USING (task)
WHERE kind = 'tool.called' AND effect_of(tool, effect) = 'execute'
ORDER BY task, step
