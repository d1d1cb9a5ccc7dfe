-- The revisions that each suspect instruction reaches, in its own task, below it, and in sessions that continue it.
-- Work is `under` the instruction if nothing but delegation and a mere "ok" lies between them. It is `after` it if
-- the instruction was, or may have been, in the history that the work came from.
-- needs: forks, revision_chains, revisions, suspects, tasks
WITH RECURSIVE nodes AS MATERIALIZED (
    -- Here, revision 0 stands for a task's work under no known revision.
    SELECT task, revision, time, NOT substantive(instructions) AS carries_on, true AS has_source
    FROM revisions
    WHERE EXISTS (FROM suspects)
    UNION ALL
    SELECT task, 0, started_at, newest_revision = 0, newest_revision = 0 FROM tasks
),
delegated AS MATERIALIZED (
    SELECT nodes.task, nodes.revision, nodes.time, chain.task AS source, chain.revision AS source_revision
    FROM nodes
    JOIN revision_chains AS chain ON origin = nodes.task AND coalesce(origin_revision, 0) = nodes.revision
    WHERE depth = 1 AND has_source
),
direct AS MATERIALIZED (
    SELECT task, revision, source, coalesce(source_revision, 0) AS source_revision FROM delegated
    UNION ALL
    SELECT task, revision, task, revision - 1 FROM nodes WHERE carries_on AND revision > 1
    UNION ALL
    SELECT task, nodes.revision, original, coalesce(forks.revision, 0)
    FROM nodes JOIN forks USING (task)
    WHERE carries_on AND nodes.revision <= 1
),
under AS (
    SELECT position AS suspect, task, revision FROM suspects
    UNION
    SELECT suspect, direct.task, direct.revision
    FROM under JOIN direct ON source = under.task AND source_revision = under.revision
),
stood AS (
    -- The first revision of each task at which it may have stood. Where the source is unknown, time decides.
    SELECT position AS suspect, time AS said_at, task, revision AS first FROM suspects
    UNION
    SELECT suspect, said_at, next.task, min(next.revision)
    FROM stood
    JOIN (FROM delegated UNION ALL SELECT task, 0, started_at, original, revision FROM forks) AS next
        ON source = stood.task
    WHERE coalesce(source_revision >= first, next.time >= said_at, true)
    GROUP BY suspect, said_at, next.task
),
reached AS (
    SELECT suspect, task, revision FROM stood JOIN nodes USING (task) WHERE revision >= first OR revision = 0
    UNION
    FROM under
)
SELECT suspect, task, nullif(revision, 0) AS revision, if(under.suspect IS NULL, 'after', 'under') AS relation
FROM reached LEFT JOIN under USING (suspect, task, revision)
