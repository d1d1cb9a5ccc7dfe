-- The recorded files that a path may mean. `exact` ones are $here, the path as this machine resolves it.
-- The others only end alike, as a file of another machine would.
WITH recorded AS (
    SELECT DISTINCT normal_path(target, project) AS file
    FROM (SELECT DISTINCT task, unnest(targets) AS target FROM tool_calls WHERE effect != 'read')
    JOIN tasks USING (task)
)
SELECT file, list_contains($here, file) AS exact
FROM recorded
WHERE exact
    OR ends_with('/' || file, '/' || normal_path($path, NULL))
    -- A task without a project leaves its paths relative.
    OR NOT is_anchored(file) AND ends_with($here[1], '/' || file)
ORDER BY file
