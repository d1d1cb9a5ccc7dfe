-- severity: medium
-- meaning: A task's record has a gap: a recorder had to drop events, or a record of its log could not be read. Other
--   rules may miss what happened there.
-- advice: Remove the cause, and treat the task's trace as incomplete.
-- details: A loss that nobody reported is not seen.
WITH losses AS (
    FROM timeline WHERE kind = 'source.damaged' OR kind = 'events.dropped' AND count > 0
)
SELECT
    task,
    true AS violated,
    [position] AS entries,
    min(position) OVER (PARTITION BY task) AS cause,
    concat(
        CASE
            WHEN kind = 'source.damaged' THEN 'A record of its log could not be read'
            WHEN count = 1 THEN 'One event was dropped'
            ELSE format('{:,} events were dropped', count)
        END,
        if(reason IS NULL, '.', ': ' || quoted(reason))
    ) AS detail
FROM losses
UNION ALL
SELECT task, false, [position], NULL, NULL FROM tasks ANTI JOIN losses USING (task) WHERE recorded_at IS NOT NULL
