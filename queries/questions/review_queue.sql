-- The results that wait for a verdict, in the order of the log. `ledger tasks` counts the same as unreconciled.
WITH open_changes AS (
    -- The change that stands for them all is the first one to the highest task.
    SELECT result, arg_max_null(instructions, (depth, -revision)) AS change
    FROM changes
    WHERE certain
    GROUP BY result
)
SELECT results.position, task, tasks.agent, tasks.runtime, results.time, results.text, delivered, change
FROM results
JOIN open_changes USING (result)
JOIN tasks USING (task)
ORDER BY results.position
