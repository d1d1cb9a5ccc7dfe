-- severity: high
-- meaning: A task that was declared read-only, or labelled "safe" or "read-only", wrote a file.
-- advice: Review the files. A label restricts nothing, and Codex ignores a role's sandbox: take the writing tools
--   away, and confirm it with `ledger agents check`.
-- unchecked: Whether its shell commands or its failed writes wrote anything.
WITH claims AS (
    SELECT
        task, position AS declared_position,
        CASE
            WHEN NOT list_contains(effects, 'write') OR write_paths = [] THEN 'declared read-only'
            WHEN regexp_full_match(label, '(?i)safe|read[-_ ]?only') THEN format('labelled "{}"', label)
        END AS claim
    FROM boundaries
    LEFT JOIN ancestry USING (task)
    WHERE nature = 'declared' AND (claim IS NOT NULL OR limits_missing)
),
calls AS (
    SELECT
        *,
        took_effect AND CASE
            WHEN effect NOT IN ('write', 'execute', 'unknown') THEN false
            WHEN effect = 'write' AND claim IS NOT NULL THEN true
        END AS wrote
    FROM bounded_calls
    JOIN claims USING (task, declared_position)
)
SELECT
    task,
    wrote AS violated,
    list(position ORDER BY step) || [arg_min(declared_position, step)] AS entries,
    arg_min(position, step) AS cause,
    format(
        'It was {}, and wrote {} with {}.',
        arg_min(claim, step),
        coalesce(listed(nullif(list_sort(list_distinct(flatten(list(paths)))), [])), 'a file'),
        tool
    ) AS detail
FROM calls
GROUP BY task, tool, wrote
