-- The calls that wrote one of $files, may have, or tried to, and those that have $name in an argument. Newest first.
WITH aimed AS (
    SELECT aimed_calls.* EXCLUDE (task) REPLACE (wanted AS file)
    FROM aimed_calls
    JOIN (SELECT unnest($files::VARCHAR[]) AS wanted) ON path_key(wanted) = path_key(file)
    QUALIFY row_number() OVER (PARTITION BY position, wanted ORDER BY target) = 1
),
only_looking AS (
    -- Command lines that change no file of the working tree, but for the known targets of their redirections.
    SELECT position
    FROM shell_calls JOIN shell_commands USING (position)
    WHERE understood AND position NOT IN (SELECT position FROM shell_writes WHERE target IS NULL)
    GROUP BY position
    HAVING bool_and(
        program IN ('cat', 'cd', 'diff', 'echo', 'grep', 'head', 'ls', 'nl', 'rg', 'stat', 'tail', 'wc')
        OR coalesce(subcommand IN ('add', 'blame', 'commit', 'diff', 'grep', 'log', 'push', 'show', 'status'), false)
    )
),
naming AS (
    -- A command can change its folder, so the file's own name is all there is to go by.
    SELECT position, arg_min(text, place) AS mention
    FROM argument_texts($name)
    JOIN tool_calls USING (position)
    JOIN projects USING (task)
    ANTI JOIN only_looking USING (position)
    -- A pattern that is not constant would be compiled for each row.
    WHERE if(
        is_windows(project),
        regexp_matches(text, '(?i)(^|[^\pL\pN_.-])' || regexp_escape($name) || '\.?($|[^\pL\pN_.-])'),
        regexp_matches(text, '(^|[^\pL\pN_.-])' || regexp_escape($name) || '\.?($|[^\pL\pN_.-])')
    )
    GROUP BY position
)
SELECT
    task, tasks.agent, projects.project, call.position, call.time, tool, outcome,
    target, file, action, source AS moved_from, text, if(file IS NULL, mention, NULL) AS mention,
    CASE
        WHEN outcome = 'denied' THEN 'no'
        WHEN file IS NULL OR effect != 'write' AND action IS NULL THEN 'possibly'
        WHEN outcome = 'ok' THEN 'yes'
        -- A command that failed may have written before it did.
        WHEN outcome = 'error' AND effect = 'write' THEN 'no'
        ELSE 'possibly'
    END AS wrote
FROM tool_calls AS call
JOIN tasks USING (task)
JOIN projects USING (task)
LEFT JOIN aimed ON aimed.position = call.position
LEFT JOIN naming ON naming.position = call.position
WHERE effect IN ('write', 'execute', 'unknown')
    AND (file IS NOT NULL OR mention IS NOT NULL AND (effect != 'write' OR targets IS NULL))
ORDER BY coalesce(call.time, tasks.recorded_at) DESC, task, step DESC, file
