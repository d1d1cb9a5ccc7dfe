-- severity: medium
-- meaning: A partial result was accepted without being marked as partial.
-- advice: Have the rest done, or accept the result as partial and say so in whatever is built on it.
-- unchecked: The source does not say whether a result is complete, or what became of a partial one that was
--   delivered.
SELECT
    task,
    NOT complete AND NOT as_partial AS violated,
    [position, result_position] AS entries,
    result_position AS cause,
    format('It accepted {} as complete, but that result is partial.', quoted(text)) AS detail
FROM acceptances
UNION ALL
-- Most runtimes record no acceptance, so there the parent's reading of a partial result is unknown.
SELECT recipient, NULL, [position], NULL, NULL
FROM results
WHERE NOT complete AND recipient IS NOT NULL AND accepted_position IS NULL AND verdict IS NULL
