-- The tasks that a question is about. A filter that is null lets everything pass.
-- The read model runs this in SQLite, so it keeps to the syntax that both know.
WITH RECURSIVE family AS (
    SELECT CAST($task AS VARCHAR) AS task
    UNION ALL
    SELECT tasks.task FROM tasks JOIN family ON tasks.parent = family.task
),
of_agent AS (
    SELECT task FROM tasks WHERE lower($agent) IN (lower(agent), lower(role))
    UNION
    SELECT tasks.task FROM tasks JOIN of_agent ON tasks.parent = of_agent.task WHERE $below_agent
)
SELECT
    task,
    CAST($since AS TIMESTAMP) AS since,
    CAST($until AS TIMESTAMP) AS until,
    -- Whether it was at work in the period. Without source times, the time of recording stands in.
    in_period(coalesce(updated_at, recorded_at), CAST($since AS TIMESTAMP), NULL)
        AND in_period(coalesce(started_at, recorded_at), NULL, CAST($until AS TIMESTAMP)) AS active
FROM tasks
WHERE ($task IS NULL OR task IN (SELECT task FROM family))
    AND ($runtime IS NULL OR lower(runtime) = lower($runtime))
    AND ($agent IS NULL OR task IN (SELECT task FROM of_agent))
    AND (
        $project IS NULL
        -- With the slash, `shop/` finds the folder shop and those in it.
        OR contains(lower(project) || '/', lower($project))
        OR is_windows(project) AND contains(lower(with_slashes(project)) || '/', lower(with_slashes($project)))
    )
    AND ($person IS NULL OR lower(person) = lower($person))
