-- The revisions that the instruction at $position reaches and the one at $end does not, up to the time $until.
SELECT reach.task, reach.revision, relation
FROM reach
ANTI JOIN (FROM reach WHERE suspect = $end::BIGINT AND (revision IS NOT NULL OR relation = 'under')) AS ended
    ON ended.task = reach.task AND ended.revision IS NOT DISTINCT FROM reach.revision
LEFT JOIN revisions ON revisions.task = reach.task AND revisions.revision = reach.revision
JOIN tasks ON tasks.task = reach.task
WHERE suspect = $position AND in_period(if(reach.revision IS NULL, started_at, revisions.time), NULL, $until::TIMESTAMP)
