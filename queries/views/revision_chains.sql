-- The climb: for each revision of each task, that revision at depth 0, the parent's revision that it was
-- sent under at depth 1, and so on to the top. A null revision is unknown, and has a chain too.
-- needs: revisions, spawns, tasks
WITH RECURSIVE ways_up AS MATERIALIZED (
    SELECT task, parent, revision, parent_revision
    FROM tasks JOIN revisions USING (task)
    WHERE parent IS NOT NULL
    UNION ALL
    -- From an unknown revision, only the spawn can say, and only if no instructions were recorded.
    SELECT task, tasks.parent, NULL, if(newest_revision = 0, parent_revision, NULL)
    FROM tasks LEFT JOIN spawns ON spawns.child = task
    WHERE tasks.parent IS NOT NULL
),
starts AS (
    SELECT task, revision FROM revisions UNION ALL SELECT task, NULL FROM tasks
),
climb AS (
    SELECT task AS origin, revision AS origin_revision, 0 AS depth, task, revision FROM starts
    UNION ALL
    SELECT origin, origin_revision, depth + 1, parent, parent_revision
    FROM climb
    JOIN ways_up ON ways_up.task = climb.task AND ways_up.revision IS NOT DISTINCT FROM climb.revision
)
FROM climb
