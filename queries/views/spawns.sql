-- One row for each delegation.
-- needs: timeline
SELECT
    spawn.child, spawn.task AS parent, spawn.position, spawn.time, spawn.agent,
    spawn.via, spawn.background, spawn.review, spawn.call,
    spawn.purpose, spawn.acceptance, spawn.contract, spawn.restatement, spawn.writer, spawn.erased,
    coalesce(call.step, spawn.step) AS step,
    CASE
        WHEN spawn.parent_revision IS NOT NULL THEN named.revision
        WHEN spawn.call IS NOT NULL THEN call.revision
        ELSE spawn.revision
    END AS parent_revision
FROM timeline AS spawn
LEFT JOIN timeline AS named
    ON named.id = spawn.parent_revision AND named.task = spawn.task AND named.kind = 'task.revised'
LEFT JOIN timeline AS call ON call.id = spawn.call AND call.task = spawn.task
WHERE spawn.kind = 'task.spawned'
QUALIFY row_number() OVER (PARTITION BY spawn.child ORDER BY spawn.step) = 1
