-- severity: medium
-- meaning: A task answered after it was handed a late result. The log shows the order, not that the answer used the
--   result.
-- advice: Check the answer against the newer instructions before anybody relies on it.
-- details: Answers count up to the task's next instructions, unless a verdict of "applicable" came first.
-- unchecked: An answer after another verdict or later instructions; a late result that a parent using the recorder
--   never recorded receiving.
SELECT
    coalesce(handed.recipient, tasks.parent) AS task,
    CASE
        WHEN result_uses.verdict = 'applicable' THEN false
        -- A task that has set a result aside still owes an answer, with it or without.
        WHEN result_uses.result IS NOT NULL THEN stale AND if(result_uses.verdict IS NULL, true, NULL)
        WHEN handed.late IS false OR handed.result IN (FROM unseen) THEN false
        WHEN handed.delivered AND handed.recipient NOT IN (FROM gaps) THEN false
    END AS violated,
    [coalesce(answer.position, handed.position), handed.position, change_position] AS entries,
    handed.position AS cause,
    format(
        'It answered {} after seeing {}, which was asked for before this was said: {}',
        quoted(answer.text), quoted(handed.text), quoted(result_uses.change)
    ) AS detail
FROM results AS handed
JOIN tasks USING (task)
LEFT JOIN (FROM result_uses WHERE deed = 'answer') AS result_uses USING (result)
LEFT JOIN results AS answer ON answer.position = result_uses.position
WHERE tasks.parent IS NOT NULL
