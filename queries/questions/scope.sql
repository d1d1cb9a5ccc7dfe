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
),
-- A child that names no runtime, project or person goes with its parent.
of_runtime AS (
    SELECT task FROM tasks WHERE lower(runtime) = lower($runtime)
    UNION
    SELECT tasks.task FROM tasks JOIN of_runtime ON tasks.parent = of_runtime.task WHERE runtime IS NULL
),
of_project AS (
    SELECT task FROM tasks
    -- With the slash, `shop/` finds the folder shop and those in it.
    WHERE contains(lower(project) || '/', lower($project))
        OR is_windows(project) AND contains(lower(with_slashes(project)) || '/', lower(with_slashes($project)))
    UNION
    SELECT tasks.task FROM tasks JOIN of_project ON tasks.parent = of_project.task WHERE project IS NULL
),
of_person AS (
    SELECT task FROM tasks WHERE lower(person) = lower($person)
    UNION
    SELECT tasks.task FROM tasks JOIN of_person ON tasks.parent = of_person.task WHERE person IS NULL
)
SELECT
    task,
    CAST($since AS TIMESTAMP) AS since,
    CAST($until AS TIMESTAMP) AS until,
    -- Whether it was at work in the period. A task that is only named has no time, and so lies in no period.
    coalesce($since IS NULL OR active_at >= CAST($since AS TIMESTAMP), false)
        AND coalesce($until IS NULL OR active_from < CAST($until AS TIMESTAMP), false) AS active
FROM tasks
WHERE ($task IS NULL OR task IN (SELECT task FROM family))
    AND ($runtime IS NULL OR task IN (SELECT task FROM of_runtime))
    AND ($agent IS NULL OR task IN (SELECT task FROM of_agent))
    AND ($project IS NULL OR task IN (SELECT task FROM of_project))
    AND ($person IS NULL OR task IN (SELECT task FROM of_person))
