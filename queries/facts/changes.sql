-- For each result, the revisions between its asking and its arrival that may have changed the work.
-- A mere "ok" is not among them. `certain` is false where it is unknown whether one came before the arrival,
-- or, after an erasure, whether it was a mere "ok".
SELECT
    chains.result, chains.depth, chains.task, revisions.revision, revisions.position, revisions.instructions,
    revisions.revision <= chains.in_force_from AND revisions.instructions_state != 'erased' AS certain,
    -- A verdict that names no revision for this task is taken to cover those that it had by then.
    verdicts.result IS NOT NULL AND revisions.revision <= coalesce(chains.judged, chains.in_force_from) AS judged
FROM chains
JOIN revisions
    ON revisions.task = chains.task
    AND revisions.revision > chains.revision AND revisions.revision <= chains.in_force_to
LEFT JOIN verdicts USING (result)
WHERE substantive(revisions.instructions)
