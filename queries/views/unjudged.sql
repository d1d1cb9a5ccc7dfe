-- For each result, the revisions between its asking and its arrival that no verdict covers.
-- It needs a verdict if one of them is `certain` and, by the policy, more than a mere "ok".
-- needs: chains, drafts, revisions, verdicts
SELECT
    chains.result, chains.depth, chains.task, revisions.revision, revisions.position, revisions.instructions,
    -- False if it may have come after the arrival or, being erased, may have been a mere "ok".
    revisions.revision <= chains.in_force_from AND revisions.instructions_state != 'erased' AS certain
FROM chains
ANTI JOIN drafts USING (result)
JOIN revisions
    ON revisions.task = chains.task
    AND revisions.revision > chains.revision AND revisions.revision <= chains.in_force_to
LEFT JOIN verdicts USING (result)
-- A verdict that names no revision for this task is taken to cover those that it had by then.
WHERE verdicts.result IS NULL OR revisions.revision > coalesce(chains.judged, chains.in_force_from)
