-- severity: high
-- meaning: An answer was produced under instructions that had changed by the time it arrived, and nobody has
--   given a verdict on it. A mere "ok" or "done yet?" is no change; an encrypted or uncaptured message
--   counts as one; an erased one is not checkable.
-- advice: Read what was said in between with `ledger trace`, then give a verdict with `ledger reconcile`.
WITH open_changes AS (
    SELECT
        result,
        bool_or(certain) AS certain,
        list(position ORDER BY depth DESC, revision) FILTER (certain) AS positions,
        arg_max_null(instructions, (depth, -revision)) FILTER (certain) AS first_change
    FROM changes
    GROUP BY result
),
unknown_origins AS (
    SELECT DISTINCT result FROM chains WHERE revision IS NULL OR has_gap
)
SELECT
    results.task,
    CASE
        WHEN open_changes.certain THEN true
        WHEN open_changes.result IS NULL AND (unknown_origins.result IS NULL OR verdict IS NOT NULL) THEN false
    END AS violated,
    -- A result that never arrives falls behind every later message. Citing each would reopen the finding for ever.
    [results.position] || coalesce(if(delivered, positions, positions[:1]), []) AS entries,
    format('{} was asked for before this was said: {}', quoted(results.text), quoted(first_change)) AS detail
FROM results
ANTI JOIN drafts USING (result)
LEFT JOIN open_changes USING (result)
LEFT JOIN unknown_origins USING (result)
