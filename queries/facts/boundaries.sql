-- The declared and the effective authority of each task, from the step at which each came to hold.
-- Paths are normalised.
-- needs: ancestry, projects, timeline
WITH statements AS (
    SELECT
        coalesce(child, task) AS task, position, writer, after_the_fact,
        unnest(['declared', 'effective']) AS nature,
        unnest([authority, effective]) AS stated,
        -- A spawn and an agent's file apply to the whole task, wherever they are in the log.
        if(kind != 'task.described' OR after_the_fact OR writer LIKE 'hook:%', 0, step) AS from_step,
        if(kind = 'task.spawned', 0, step) AS step
    FROM timeline
    WHERE kind IN ('task.started', 'task.spawned', 'task.described')
),
candidates AS (
    SELECT
        task, nature, from_step, position, writer, unless_oversized(stated) AS stated,
        precedence(after_the_fact, statements.stated.basis, step) AS rank
    FROM statements
    WHERE statements.stated IS NOT NULL
    UNION ALL
    -- A task that states nothing still has what it inherits.
    SELECT task, 'declared', 0, inherited_position, NULL, NULL, -1 FROM ancestry WHERE inherited IS NOT NULL
),
held AS (
    SELECT
        task, nature, from_step, position, writer,
        held_within(stated, if(nature = 'declared', inherited, NULL)) AS allowed
    FROM candidates
    LEFT JOIN ancestry USING (task)
    QUALIFY row_number() OVER (PARTITION BY task, nature, from_step ORDER BY rank DESC) = 1
)
SELECT
    held.* EXCLUDE (allowed),
    allowed.* REPLACE (
        normal_paths(allowed.read_paths, project) AS read_paths,
        normal_paths(allowed.write_paths, project) AS write_paths
    )
FROM held
JOIN projects USING (task)
