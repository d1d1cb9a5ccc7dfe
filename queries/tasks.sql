-- The list behind `ledger tasks`, oldest first. A filter that is null lets everything pass.
WITH answers AS (
    SELECT
        task,
        count(*) AS results,
        count(*) FILTER (late) AS late_results,
        count(*) FILTER (late AND (verdict IS NULL OR verdict_outdated)) AS unreconciled
    FROM results
    GROUP BY task
)
SELECT
    tasks.task, parent, agent, role, runtime, source_id, status, project, person, started_at,
    brief.instructions, brief.instructions_state,
    coalesce(results, 0) AS results,
    coalesce(late_results, 0) AS late_results,
    coalesce(unreconciled, 0) AS unreconciled
FROM tasks
LEFT JOIN answers USING (task)
LEFT JOIN revisions AS brief ON brief.task = tasks.task AND brief.revision = 1
-- A task is in a period if it was active in it. Without source times, the time of recording stands in.
WHERE ($since IS NULL OR coalesce(updated_at, recorded_at) >= $since)
    AND ($until IS NULL OR coalesce(started_at, recorded_at) < $until)
    AND ($runtime IS NULL OR lower(runtime) = lower($runtime))
    AND ($agent IS NULL OR lower($agent) IN (lower(agent), lower(role)))
    AND ($project IS NULL OR contains(lower(project), lower($project)))
    AND ($person IS NULL OR lower(person) = lower($person))
    AND (NOT $late OR late_results > 0)
ORDER BY coalesce(started_at, recorded_at), tasks.task
