-- The recorded files that a path may mean, or that lie in a folder that it may mean. `rest` is what follows it.
-- exact: it is one of $here, the path as this machine resolves it, or the path itself if that names a drive or a share.
-- worktree: it is one of $in_worktrees, or would be exact without a part such as `.worktrees/NAME`.
-- alike: it only has the same suffix, as a file of another machine would.
WITH recorded AS (
    SELECT path_key(file) AS key, max(file) AS file, max(normal_path('.', project)) AS project
    FROM aimed_calls JOIN projects USING (task)
    GROUP BY key
),
stems AS (
    -- The file and each folder above it. They only stream by: kept, they would take quadratic space.
    SELECT file, project, length, left(file, length) AS stem
    FROM (
        SELECT
            file, project,
            unnest([place - 1 FOR letter, place IN string_split(file || '/', '') IF letter = '/']) AS length
        FROM recorded
    )
),
asked AS (
    SELECT
        normal_path($path, NULL) AS path,
        lower(normal_path(replace($path, '\', '/'), NULL)) AS on_windows,
        '/(\.[^/]+/)?\.?worktrees/' AS worktrees
),
matched AS (
    SELECT
        file, length, stem = file AS is_whole,
        CASE
            WHEN list_contains($here, stem) OR is_on_volume(path) AND path_key(stem) = path_key(path) THEN 'exact'
            WHEN list_contains($in_worktrees::VARCHAR[], stem)
                OR contains(stem, 'worktrees/') AND list_contains($here, regexp_replace(stem, worktrees || '[^/]+', ''))
                -- A worktree's name may have slashes, and then only the task's project says where it ends.
                OR contains(project, 'worktrees/') AND starts_with(stem, project)
                    AND list_contains($here, regexp_replace(project, worktrees || '.+', '') || stem[length(project) + 1:])
                THEN 'worktree'
            WHEN ends_with('/' || path_key(stem), '/' || if(is_on_volume(file), on_windows, path))
                -- A task without a project leaves its paths relative.
                OR NOT is_anchored(file) AND ends_with(if(is_on_volume(path), path, $here[1]), '/' || stem)
                THEN 'alike'
        END AS match
    FROM stems, asked
)
SELECT file, file[best.length + 2:] AS rest, best.match
FROM (
    SELECT file, min({is_alike: match = 'alike', match: match, length: length}) AS best
    FROM matched
    WHERE match IS NOT NULL
    GROUP BY file, is_whole
)
ORDER BY file
