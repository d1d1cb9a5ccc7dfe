-- severity: medium
-- meaning: A task ran without a sandbox or in a mode that skips permission checks, was defined to run so, or started
--   another agent so.
-- advice: Review what the agent did with `ledger trace`. Run it so only in a container that holds nothing of value.
-- unchecked: A command line that is erased, too long or cannot be parsed; a coding agent's task whose record shows
--   neither a sandbox nor a mode.
WITH modes AS (
    SELECT
        task, boundaries.position,
        CASE
            WHEN nature = 'effective' AND list_contains(write_paths, '/')
                THEN 'It ran without a sandbox: its commands could write anywhere.'
            WHEN list_contains(unchecked_modes, label)
                THEN format('It was defined to run in the mode "{}", which skips permission checks.', label)
        END AS detail,
        nature = 'effective' AND write_paths IS NOT NULL AS is_stated,
        nature = 'effective' AND boundaries.position IN (SELECT position FROM events WHERE erased) AS erased
    FROM boundaries
    JOIN tasks USING (task)
    LEFT JOIN runtimes USING (runtime)
    UNION ALL
    SELECT
        task, timeline.position,
        if(
            list_contains(unchecked_modes, permission_mode),
            format('It ran in the mode "{}", which skips permission checks.', permission_mode), NULL
        ),
        true, false
    FROM timeline
    JOIN tasks USING (task)
    JOIN runtimes ON runtimes.runtime = tasks.runtime
    WHERE permission_mode IS NOT NULL
)
SELECT
    task,
    CASE WHEN count(detail) > 0 THEN true WHEN bool_or(is_stated) AND NOT bool_or(erased) THEN false END AS violated,
    [coalesce(min(modes.position) FILTER (detail IS NOT NULL), any_value(tasks.position))] AS entries,
    NULL AS cause,
    arg_min(detail, modes.position) AS detail
FROM tasks
LEFT JOIN modes USING (task)
WHERE is_stated OR detail IS NOT NULL OR runtime IN (SELECT runtime FROM runtime_tools)
GROUP BY task
UNION ALL
FROM cases_of_risk('unchecked agent', 'commands_run')
