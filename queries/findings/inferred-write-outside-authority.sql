-- severity: medium
-- meaning: A task that was limited to reading, or to some folders, ran a command that changes a file beyond that. The
--   write is inferred from the command's text.
-- advice: Check whether the file changed. A shell gets around a list of tools: take it away, or use a sandbox.
-- details: A task that is only labelled read-only counts too. The writes are redirections, `sed -i`, `tee`, `cp`,
--   `mv` and `rm`. Temporary files, caches and a build's output do not count.
-- unchecked: A command line that is erased, too long or cannot be parsed; a failed call; a path that is unknown.
WITH limits_stated AS (
    SELECT
        task, position AS declared_position, write_paths,
        CASE
            WHEN NOT list_contains(effects, 'write') OR write_paths = [] THEN 'it was declared read-only'
            WHEN regexp_full_match(label, '(?i)safe|read[-_ ]?only') THEN format('it was labelled "{}"', label)
        END AS read_only
    FROM boundaries
    LEFT JOIN ancestry USING (task)
    WHERE nature = 'declared' AND (read_only IS NOT NULL OR write_paths IS NOT NULL OR limits_missing)
),
doubtful AS (
    SELECT position FROM shell_writes WHERE target IS NULL
    UNION
    SELECT position FROM lasting_writes ANTI JOIN inferred_writes USING (position)
    UNION
    SELECT position FROM inferred_writes WHERE path IS NULL
),
judged AS (
    SELECT
        task, position, calls.declared_position, path, read_only,
        CASE
            WHEN path IS NOT NULL AND (read_only IS NOT NULL OR write_paths IS NOT NULL AND NOT is_below_any(path, write_paths))
                THEN true
            WHEN NOT understood OR position IN (FROM doubtful) THEN NULL
            WHEN path IS NULL OR (write_paths IS NOT NULL AND is_below_any(path, write_paths)) THEN false
        END AS outside
    FROM commands_run
    JOIN bounded_calls AS calls USING (task, position)
    JOIN limits_stated USING (task, declared_position)
    LEFT JOIN inferred_writes USING (task, position)
)
SELECT
    task,
    CASE WHEN bool_or(outside) THEN true WHEN bool_and(outside IS NOT NULL) THEN false END AS violated,
    [position, declared_position] AS entries,
    declared_position AS cause,
    format(
        'It changed {}, as inferred from its command, although {}.',
        listed(list(path ORDER BY path) FILTER (outside)),
        coalesce(read_only, 'its declared authority does not let it write there')
    ) AS detail
FROM judged
GROUP BY task, position, declared_position, read_only
