-- severity: low
-- meaning: A subagent answered, but its parent ended, or gave its own answer, without seeing that.
-- advice: Read the result with `ledger trace`: the parent's work does not include it. Have parents wait for what they
--   start.
-- details: A verdict clears it.
-- unchecked: The source tracks no deliveries; the parent's record has gaps.
WITH last_answers AS (
    SELECT task, max(time) AS time FROM results GROUP BY task
)
SELECT
    results.task,
    CASE
        WHEN delivered OR accepted_position IS NOT NULL OR verdict IS NOT NULL THEN false
        WHEN NOT delivered AND parent.task NOT IN (FROM gaps) THEN true
    END AS violated,
    [results.position] AS entries,
    format('{} never saw {}', coalesce(parent.agent, 'The parent'), quoted(results.text)) AS detail
FROM results
ANTI JOIN drafts USING (result)
JOIN tasks USING (task)
JOIN tasks AS parent ON parent.task = tasks.parent
LEFT JOIN spawns ON spawns.child = results.task
LEFT JOIN last_answers ON last_answers.task = parent.task
-- After a handoff or a graph edge, nobody waits for an answer.
WHERE coalesce(spawns.via, 'call') = 'call'
    -- A parent that is still at work may yet look.
    AND (delivered IS NOT false OR parent.status != 'running' OR last_answers.time > results.time)
