-- One row for each acceptance, with what its task had checked by then. Checks that a verdict names need no repeating.
-- needs: results, timeline
WITH answers AS MATERIALIZED (
    SELECT
        result, position, quotable(text) AS text, complete,
        envelope.artifact_revision AS examined, len(envelope.evidence) > 0 AS cites_evidence
    FROM results
    WHERE result IN (SELECT result FROM timeline WHERE kind = 'result.accepted')
),
first_checks AS (
    -- The step at which each task first checked any of the evidence that a result cites.
    SELECT task, result, min(step) AS step
    FROM (
        SELECT task, result, step, unnest(checked).digest AS digest
        FROM timeline
        WHERE kind IN ('result.reconciled', 'result.accepted')
    )
    SEMI JOIN (SELECT result, unnest(envelope.evidence).digest AS digest FROM results) USING (result, digest)
    GROUP BY ALL
)
SELECT
    accepted.task, accepted.position, accepted.as_partial, accepted.result,
    answers.position AS result_position, answers.text, answers.complete, examined, cites_evidence,
    coalesce(first_checks.step <= accepted.step, false) AS checked_evidence,
    checks.validated,
    coalesce(checks.validated = checks.found_applicable_to, false) AS judged_for_validated,
    checks.erased AS checks_erased,
    answer.erased AS result_erased
FROM timeline AS accepted
JOIN answers USING (result)
JOIN events AS answer ON answer.position = answers.position
LEFT JOIN first_checks ON first_checks.task = accepted.task AND first_checks.result = accepted.result
JOIN (
    SELECT
        position,
        arg_max(artifact_revision, step) OVER so_far AS validated,
        arg_max(artifact_revision, step) FILTER (verdict = 'applicable' AND verdict_counts(author)) OVER so_far AS found_applicable_to,
        bool_or(erased) OVER so_far AS erased
    FROM timeline
    WHERE kind IN ('result.reconciled', 'result.accepted')
    WINDOW so_far AS (PARTITION BY task, result ORDER BY step)
) AS checks ON checks.position = accepted.position
WHERE accepted.kind = 'result.accepted'
