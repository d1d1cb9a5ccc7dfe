-- The recorded files that a path may mean, or that lie in a folder that it may mean. `rest` is what follows it.
-- exact: it is one of $here, the path as this machine resolves it, or the path itself if that names a drive or a share.
-- worktree: it is one of $in_worktrees, or would be exact without a part such as `.worktrees/NAME`.
-- alike: it only has the same suffix, as a file of another machine would.
WITH recorded AS (
    SELECT path_key(file) AS key, max(file) AS file, max(normal_path('.', project)) AS project
    FROM aimed_calls JOIN tasks USING (task)
    GROUP BY key
),
stems AS (
    SELECT file, project, array_to_string(string_split(file, '/')[:length], '/') AS stem
    FROM recorded, generate_series(1, len(string_split(file, '/'))) AS _(length)
),
asked AS (
    SELECT
        normal_path($path, NULL) AS path,
        lower(normal_path(replace($path, '\', '/'), NULL)) AS on_windows,
        '/(\.[^/]+/)?\.?worktrees/' AS worktrees
),
matched AS (
    SELECT
        file, file[length(stem) + 2:] AS rest,
        CASE
            WHEN list_contains($here, stem) OR is_on_volume(path) AND path_key(stem) = path_key(path) THEN 'exact'
            WHEN list_contains($in_worktrees::VARCHAR[], stem)
                OR list_contains($here, regexp_replace(stem, worktrees || '[^/]+', ''))
                -- A worktree's name may have slashes, and then only the task's project says where it ends.
                OR starts_with(stem, project)
                    AND list_contains($here, regexp_replace(project, worktrees || '.+', '') || stem[length(project) + 1:])
                THEN 'worktree'
            WHEN ends_with('/' || path_key(stem), '/' || if(is_on_volume(file), on_windows, path))
                -- A task without a project leaves its paths relative.
                OR NOT is_anchored(file) AND ends_with(if(is_on_volume(path), path, $here[1]), '/' || stem)
                THEN 'alike'
        END AS match
    FROM stems, asked
)
FROM matched
WHERE match IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY file, rest = '' ORDER BY match = 'alike', match, length(rest) DESC) = 1
ORDER BY file
