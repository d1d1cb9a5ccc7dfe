-- What the calls at $positions were made under: the revision of their own task, the parent's revision that
-- this one was sent under, and so on to the top. Where one is a mere "ok", those before it follow, back to
-- the last substantive one. A null revision is unknown.
WITH RECURSIVE climb AS (
    SELECT position AS call, 0 AS depth, task, revision
    FROM tool_calls
    WHERE position IN (SELECT unnest($positions::BIGINT[]))
    UNION ALL
    SELECT
        climb.call, depth + 1, tasks.parent,
        if(newest_revision = 0, spawns.parent_revision, revisions.parent_revision)
    FROM climb
    JOIN tasks USING (task)
    LEFT JOIN revisions USING (task, revision)
    LEFT JOIN spawns ON spawns.child = climb.task
    WHERE tasks.parent IS NOT NULL
),
stretches AS (
    SELECT
        task,
        revision,
        coalesce(max(revision) FILTER (substantive(instructions)) OVER (PARTITION BY task ORDER BY revision), 1) AS start
    FROM revisions
    WHERE task IN (SELECT task FROM climb)
)
SELECT
    climb.call, climb.task, tasks.agent, said.revision, said.position, said.instructions, said.instructions_state
FROM climb
JOIN tasks USING (task)
LEFT JOIN stretches USING (task, revision)
LEFT JOIN revisions AS said ON said.task = climb.task AND said.revision BETWEEN stretches.start AND climb.revision
ORDER BY depth, said.revision DESC
