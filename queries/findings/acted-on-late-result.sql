-- severity: high
-- meaning: A task accepted a late result, or wrote or ran something after seeing one. The log shows the order, not
--   that the call used the result.
-- advice: Check what the task did against the newer instructions, and undo what rests on the old ones.
-- details: Calls count up to the task's next instructions, unless a verdict of "applicable" came first. A bare
--   `sleep` does not count.
-- unchecked: A call after another verdict or later instructions; a call that failed, or whose effect or outcome is
--   unknown; a late result that a parent using the recorder never recorded receiving.
WITH acts AS (
    SELECT
        *,
        stale AND CASE
            WHEN verdict = 'applicable' THEN false
            WHEN deed = 'acceptance' THEN true
            -- A task that has set a result aside goes on working, with it or without.
            WHEN deed = 'call' AND verdict IS NULL THEN true
        END AS on_late_result
    FROM result_uses
    WHERE deed != 'answer'
    -- One case for each result: the first act that is certain, or else one that is in doubt. A task outside the chain
    -- may be another writer's, and must not take the blame from one within.
    QUALIFY row_number() OVER (
        PARTITION BY result
        ORDER BY on_late_result IS NOT true, on_late_result IS false, (result, task) NOT IN (SELECT result, task FROM links), step, position
    ) = 1
)
SELECT
    coalesce(acts.task, results.recipient, tasks.parent) AS task,
    CASE
        WHEN acts.result IS NOT NULL THEN on_late_result
        WHEN late IS false OR results.result IN (FROM unseen) THEN false
        WHEN delivered AND recipient NOT IN (FROM gaps) THEN false
    END AS violated,
    [coalesce(acts.position, results.position), results.position, change_position] AS entries,
    results.position AS cause,
    format(
        'It {} {}, which was asked for before this was said: {}',
        if(deed = 'acceptance', 'accepted', concat(
            'called ', call.tool, if(command IS NULL, ' on ' || call.targets[1], ' with ' || quoted(command)),
            ' after seeing'
        )),
        quoted(results.text), quoted(acts.change)
    ) AS detail
FROM results
JOIN tasks USING (task)
LEFT JOIN acts USING (result)
LEFT JOIN events AS call ON call.position = acts.position
LEFT JOIN commands ON commands.position = acts.position
WHERE tasks.parent IS NOT NULL
