-- Each file that a tool was asked to read, with those calls.
SELECT project, tool, target, list(calls.position) AS positions
FROM (SELECT task, position, tool, unnest(targets) AS target FROM tool_calls WHERE effect = 'read') AS calls
JOIN tasks USING (task)
GROUP BY ALL
