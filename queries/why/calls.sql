-- The calls that wrote one of $files, may have, or tried to, newest first.
WITH aimed AS (
    SELECT call.position, target, file
    FROM (SELECT position, task, unnest(targets) AS target FROM tool_calls) AS call
    JOIN tasks USING (task)
    JOIN (SELECT unnest($files::VARCHAR[]) AS file) ON path_key(file) = path_key(normal_path(target, project))
    QUALIFY row_number() OVER (PARTITION BY call.position, file ORDER BY target) = 1
),
naming AS (
    -- A command can change its folder, so the file's own name is all there is to go by.
    SELECT position, arg_min(text, place) AS mention
    FROM argument_texts($name)
    JOIN tool_calls USING (position)
    JOIN tasks USING (task)
    WHERE regexp_matches(
        text,
        if(is_windows(project), '(?i)', '') || '(^|[^\pL\pN_.-])' || regexp_escape($name) || '\.?($|[^\pL\pN_.-])'
    )
    GROUP BY position
)
SELECT
    task, tasks.agent, tasks.project, call.position, call.time, tool, outcome, arguments,
    target, file, if(file IS NULL, mention, NULL) AS mention,
    CASE
        WHEN outcome = 'denied' THEN 'no'
        -- A command that failed may have written before it did.
        WHEN effect != 'write' OR file IS NULL THEN 'possibly'
        WHEN outcome = 'ok' THEN 'yes'
        WHEN outcome = 'error' THEN 'no'
        ELSE 'possibly'
    END AS wrote
FROM tool_calls AS call
JOIN tasks USING (task)
LEFT JOIN aimed ON aimed.position = call.position
LEFT JOIN naming ON naming.position = call.position
WHERE effect IN ('write', 'execute', 'unknown')
    AND (file IS NOT NULL OR mention IS NOT NULL AND (effect != 'write' OR targets IS NULL))
ORDER BY coalesce(call.time, tasks.recorded_at) DESC, task, step DESC, file
