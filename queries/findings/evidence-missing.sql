-- severity: medium
-- meaning: An envelope cites evidence that is not in the ledger's store, no longer matches its digest, or lies
--   outside the policy's `evidence_stores`.
-- advice: Treat the claims that rest on it as unproven. Restore the evidence, or have the work done again.
-- unchecked: Evidence in an approved store elsewhere, which is not fetched.
WITH citations AS (
    SELECT task, position, unnest(envelope.evidence) AS cited FROM results
),
examined AS (
    SELECT
        task, position, state,
        quoted(coalesce(cited.name, cited.uri, cited.digest)) || CASE
            WHEN state = 'changed' THEN ' no longer matches its digest'
            WHEN state != 'missing' THEN NULL
            WHEN cited.uri IS NULL THEN ' is not in the evidence store'
            WHEN NOT list_contains([starts_with(cited.uri, store) FOR store IN evidence_stores], true)
                THEN ' is outside the approved stores'
        END AS fault
    FROM citations
    JOIN evidence ON evidence.digest = cited.digest
    CROSS JOIN limits
)
SELECT
    task,
    CASE WHEN count(fault) > 0 THEN true WHEN bool_and(state = 'intact') THEN false END AS violated,
    [position] AS entries,
    format('Of the evidence cited, {}.', string_agg(DISTINCT fault, '; ' ORDER BY fault)) AS detail
FROM examined
GROUP BY task, position
UNION ALL
-- An erased result may have cited anything.
SELECT task, NULL, [position], NULL FROM timeline WHERE kind = 'result.returned' AND erased
