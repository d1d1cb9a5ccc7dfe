-- `change` is the position of the revision because of which a result needs a verdict, if it does. Of several,
-- it is the first one to the highest task.
WITH open_changes AS (
    SELECT result, arg_max(position, (depth, -revision)) AS change
    FROM unjudged
    WHERE certain AND position NOT IN (SELECT unnest($chatter::BIGINT[]))
    GROUP BY result
),
disregarded AS (
    SELECT result, max({position: position, revision: judged.revision}) AS disregarded
    FROM timeline AS judged SEMI JOIN links USING (result, task)
    WHERE kind = 'result.reconciled' AND NOT verdict_counts(author)
    GROUP BY result
),
links_of_results AS (
    SELECT
        result, list(struct_pack(task, revision, in_force, in_force_to, late, late_basis, has_gap) ORDER BY depth) AS chain
    FROM chains
    GROUP BY result
)
SELECT
    results.task, result, results.position, results.step, epoch_us(results.time) AS time, results.complete,
    results.delivered, results.recipient, delivered_position,
    arrivals.revision AS delivered_revision, arrivals.step AS delivered_step, epoch_us(arrivals.time) AS delivered_time,
    late, late_basis, results.verdict, verdict_position, verdict_outdated, verdicts.revision AS verdict_revision,
    disregarded, accepted_position, change, chain
FROM results
JOIN arrivals USING (result)
JOIN links_of_results USING (result)
LEFT JOIN verdicts USING (result)
LEFT JOIN disregarded USING (result)
LEFT JOIN open_changes USING (result)
ORDER BY results.step
