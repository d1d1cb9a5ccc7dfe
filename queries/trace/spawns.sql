-- A spawn takes the step and the time of the call that made it.
SELECT
    spawns.child AS task, spawns.parent, spawns.position, spawns.step, epoch_us(coalesce(call.time, spawns.time)) AS time,
    spawns.parent_revision, spawns.via, spawns.background, spawns.review,
    spawns.purpose, spawns.acceptance, spawns.contract, spawns.restatement
FROM spawns
JOIN timeline AS call ON call.task = spawns.parent AND call.step = spawns.step
