-- One row for each acceptance, with what its task had checked by then. Checks that a verdict names need no repeating.
-- needs: results, timeline
SELECT
    accepted.task, accepted.position, accepted.as_partial, accepted.result,
    results.position AS result_position, results.text, results.envelope, results.complete,
    checks.digests AS checked,
    checks.validated,
    coalesce(checks.validated = checks.found_applicable_to, false) AS judged_for_validated,
    checks.erased AS checks_erased,
    answer.erased AS result_erased
FROM timeline AS accepted
JOIN results USING (result)
JOIN events AS answer ON answer.position = results.position
JOIN (
    SELECT
        position,
        flatten(list([cited.digest FOR cited IN coalesce(checked, [])]) OVER so_far) AS digests,
        arg_max(artifact_revision, step) OVER so_far AS validated,
        arg_max(artifact_revision, step) FILTER (verdict = 'applicable' AND verdict_counts(author)) OVER so_far AS found_applicable_to,
        bool_or(erased) OVER so_far AS erased
    FROM timeline
    WHERE kind IN ('result.reconciled', 'result.accepted')
    WINDOW so_far AS (PARTITION BY task, result ORDER BY step)
) AS checks ON checks.position = accepted.position
WHERE accepted.kind = 'result.accepted'
