-- severity: low
-- meaning: A result was accepted without a check of the evidence that it cites, or of the artifact that it names.
-- advice: Check the decisive evidence and the artifact, and name them in `accept` as `checked` and
--   `artifact_revision`.
-- details: A plain answer has nothing to check, and only recorded acceptances are seen.
WITH omissions AS (
    SELECT
        *,
        concat_ws(
            ' or ',
            if(cites_evidence AND NOT checked_evidence, 'checking any of its evidence', NULL),
            if(examined IS NOT NULL AND validated IS NULL, 'validating its artifact', NULL)
        ) AS omitted
    FROM acceptances
)
SELECT
    task,
    CASE WHEN result_erased THEN NULL WHEN omitted = '' THEN false WHEN NOT checks_erased THEN true END AS violated,
    [position, result_position] AS entries,
    result_position AS cause,
    format('It accepted {} without {}.', quoted(text), omitted) AS detail
FROM omissions
