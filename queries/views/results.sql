-- One row for each answer. `late` is a fact about its chain; the verdict is somebody's judgement of it.
-- needs: arrivals, chains, links, timeline, verdicts
WITH lateness AS (
    SELECT
        result,
        CASE WHEN bool_or(late) THEN true WHEN bool_and(late IS NOT NULL) THEN false END AS any_late,
        CASE
            WHEN any_late IS NULL THEN 'unknown'
            WHEN any_late THEN if(bool_or(late AND late_basis = 'observed'), 'observed', 'inferred')
            ELSE if(bool_and(late_basis = 'observed'), 'observed', 'inferred')
        END AS basis,
        coalesce(bool_or(judged < in_force_from), false) AS verdict_outdated
    FROM chains
    GROUP BY result
),
accepted_first AS (
    SELECT result, arg_min(position, (links.depth, step)) AS position
    FROM timeline JOIN links USING (result, task)
    WHERE kind = 'result.accepted'
    GROUP BY result
)
SELECT
    answer.id AS result, answer.task, answer.position, answer.step, answer.time, answer.revision, answer.complete,
    coalesce(answer.text, answer.envelope.assessment) AS text, answer.envelope,
    arrivals.delivered, arrivals.recipient, arrivals.position AS delivered_position,
    lateness.any_late AS late,
    -- If the delivery is only inferred, so is the lateness.
    if(arrivals.basis = 'inferred' AND lateness.basis = 'observed', 'inferred', lateness.basis) AS late_basis,
    verdicts.verdict, verdicts.author AS verdict_author, verdicts.position AS verdict_position, lateness.verdict_outdated,
    accepted_first.position AS accepted_position
FROM timeline AS answer
JOIN arrivals ON arrivals.result = answer.id
JOIN lateness ON lateness.result = answer.id
LEFT JOIN verdicts ON verdicts.result = answer.id
LEFT JOIN accepted_first ON accepted_first.result = answer.id
