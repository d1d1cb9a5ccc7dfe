-- The list behind `ledger tasks`, oldest first.
WITH answers AS (
    SELECT
        task,
        count(*) AS results,
        count(*) FILTER (late) AS late_results,
        count(*) FILTER (result IN (SELECT result FROM changes WHERE certain)) AS unreconciled
    FROM results
    GROUP BY task
)
SELECT
    tasks.task, parent, agent, role, runtime, source_id, status, project, person, started_at, title,
    (SELECT purpose FROM spawns WHERE child = tasks.task) AS purpose,
    brief.instructions, brief.instructions_state,
    coalesce(results, 0) AS results,
    coalesce(late_results, 0) AS late_results,
    coalesce(unreconciled, 0) AS unreconciled
FROM tasks
JOIN scope USING (task)
LEFT JOIN answers USING (task)
LEFT JOIN revisions AS brief ON brief.task = tasks.task AND brief.revision = 1
WHERE active AND (NOT $late OR late_results > 0)
ORDER BY coalesce(started_at, recorded_at), tasks.task
