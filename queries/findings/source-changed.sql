-- severity: high
-- meaning: A record in a runtime's log was edited or removed after it was imported. The ledger keeps what it read
--   first.
-- advice: Compare the two entries with `ledger show`, and find out who or what rewrote the log.
-- details: Only a later import can notice a change. One from before the first import is not seen.
WITH imported AS (
    SELECT task, min(position) AS position FROM timeline WHERE source.path IS NOT NULL GROUP BY task
),
changed AS (
    FROM timeline WHERE kind = 'source.changed'
)
SELECT
    changed.task,
    true AS violated,
    [changed.position, original.position] AS entries,
    min(changed.position) OVER (PARTITION BY changed.task) AS cause,  -- One rewrite tends to touch many records.
    concat(
        'The record behind ', coalesce('a ' || original.kind || ' event', 'an event'), ' was ', changed.change,
        ' in ' || original.source.path, ' after its import.'
    ) AS detail
FROM changed
LEFT JOIN events AS original ON original.id = changed.event
UNION ALL
SELECT task, false, [position], NULL, NULL FROM imported ANTI JOIN changed USING (task)
