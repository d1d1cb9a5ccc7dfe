-- severity: high
-- meaning: A token wrote into a task that is not its own, in a way that could make its record look better. The entry
--   is kept, but left out of traces and audits until a reviewer confirms it.
-- advice: Read the entry with `ledger show`, and ask its writer. If it is right, `ledger confirm` makes it count. If
--   not, revoke the token and acknowledge the finding, which leaves the entry out.
-- details: Only entries that come with a token are checked.
WITH owners AS (
    SELECT task, arg_min(writer, number) AS owner, min(position) AS position, bool_or(contains(writer, '@')) AS has_token
    FROM events
    GROUP BY task
)
SELECT
    task,
    true AS violated,
    [unconfirmed.position] AS entries,
    min(unconfirmed.position) OVER (PARTITION BY task, writer) AS cause,
    concat(
        format('{} sent {} {}', writer, if(kind[1] = 'e', 'an', 'a'), kind),
        if(
            split_part(owner, '@', 2) = split_part(writer, '@', 2),
            ' that bears on another writer''s record.',
            format(' into a task of {}.', owner)
        )
    ) AS detail
FROM unconfirmed
JOIN owners USING (task)
UNION ALL
SELECT task, false, [owners.position], NULL, NULL
FROM owners SEMI JOIN tasks USING (task) ANTI JOIN unconfirmed USING (task)
WHERE has_token
