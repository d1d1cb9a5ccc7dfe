-- The recorded files that a path may mean. `exact` ones are $here, the path as this machine resolves it, or the
-- path itself if it names a drive or a share. The others only have the same suffix, as a file of another machine would.
WITH spellings AS (
    SELECT DISTINCT normal_path(target, project) AS file
    FROM (SELECT DISTINCT task, unnest(targets) AS target FROM tool_calls WHERE effect != 'read')
    JOIN tasks USING (task)
),
recorded AS (
    SELECT path_key(file) AS key, max(file) AS file FROM spellings GROUP BY key
),
asked AS (
    SELECT normal_path($path, NULL) AS path, lower(normal_path(replace($path, '\', '/'), NULL)) AS on_windows
)
SELECT file, list_contains($here, file) OR is_on_volume(path) AND key = path_key(path) AS exact
FROM recorded, asked
WHERE exact
    OR ends_with('/' || key, '/' || if(is_on_volume(file), on_windows, path))
    -- A task without a project leaves its paths relative.
    OR NOT is_anchored(file) AND ends_with(if(is_on_volume(path), path, $here[1]), '/' || file)
ORDER BY file
