-- severity: medium
-- meaning: A result is about one revision of an artifact, and was accepted for another.
-- advice: Compare the two revisions. Have the work done again, or give a verdict that names the newer one.
-- details: A verdict of "applicable" for that other revision clears it. A commit abbreviated to 7 digits or more
--   equals its full form.
-- unchecked: An acceptance that names no revision.
WITH compared AS (
    SELECT
        *,
        -- A prefix sorts before the full text, so the lesser of the two is the abbreviation.
        regexp_full_match(least(examined, validated), '[0-9a-f]{7,}')
            AND regexp_full_match(greatest(examined, validated), '[0-9a-f]+')
            AND starts_with(greatest(examined, validated), least(examined, validated)) AS same_commit
    FROM acceptances
)
SELECT
    task,
    CASE
        WHEN result_erased OR checks_erased OR validated IS NULL THEN NULL
        ELSE NOT (examined = validated OR same_commit OR judged_for_validated)
    END AS violated,
    [position, result_position] AS entries,
    result_position AS cause,
    format(
        '{} is about artifact revision {}, but was accepted for {}.', quoted(text), quoted(examined), quoted(validated)
    ) AS detail
FROM compared
WHERE examined IS NOT NULL OR result_erased
