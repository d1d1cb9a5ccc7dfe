-- What tools were asked to read, with those calls. Only a search's arguments matter.
SELECT
    project, tool, list_filter(coalesce(targets, []), lambda target: target IS NOT NULL) AS targets,
    if(list_contains($search_tools, tool), arguments, NULL) AS arguments,
    list(calls.position) AS positions
FROM tool_calls AS calls
JOIN projects USING (task)
WHERE effect = 'read'
GROUP BY ALL
