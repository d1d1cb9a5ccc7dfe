-- severity: high
-- meaning: An answer arrived after its instructions had changed, and nobody has given a verdict on it.
-- advice: Read what was said in between with `ledger trace`, then give a verdict with `ledger reconcile`.
-- details: A mere "ok" or "done yet?" is no change. A message that is encrypted or was not captured counts as one.
-- unchecked: The message in between was erased, or the record cannot say whether the answer is late.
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
