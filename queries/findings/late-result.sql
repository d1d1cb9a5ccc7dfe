-- severity: high
-- meaning: An answer was produced under instructions that had changed by the time it arrived, and nobody has
--   given a verdict on it.
-- advice: Read what was said in between with `ledger trace`, then give a verdict with `ledger reconcile`.
WITH open_changes AS (
    SELECT
        result,
        bool_or(certain) AS certain,
        list(position ORDER BY depth DESC, revision) FILTER (certain) AS positions,
        arg_max(instructions, (depth, -revision)) FILTER (certain) AS first_change
    FROM changes
    WHERE NOT judged
    GROUP BY result
),
unknown_origins AS (
    SELECT DISTINCT result FROM chains WHERE revision IS NULL
)
SELECT
    results.task,
    CASE
        WHEN open_changes.certain THEN true
        WHEN open_changes.result IS NULL AND (unknown_origins.result IS NULL OR verdict IS NOT NULL) THEN false
    END AS violated,
    [results.position] || coalesce(positions, []) AS entries,
    format('{} was asked for before this was said: {}', quoted(results.text), quoted(first_change)) AS detail
FROM results
LEFT JOIN open_changes USING (result)
LEFT JOIN unknown_origins USING (result)
