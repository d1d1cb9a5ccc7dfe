-- severity: low
-- meaning: A subagent ended without answering its latest instructions. One that is still running, or handed its work
--   on, is not counted. Not checkable if its record is missing or has holes.
-- advice: See with `ledger trace` how far it got and what it changed, and whether the parent made up for it.
WITH last_asked AS (
    SELECT task, max(step) FILTER (revision = goal) AS step, max(step) FILTER (revision = known_goal) AS known_step
    FROM goals
    GROUP BY task
),
last_answered AS (
    SELECT task, max(step) AS step FROM results GROUP BY task
)
SELECT
    tasks.task,
    CASE
        WHEN last_answered.step > coalesce(last_asked.step, 0) THEN false
        WHEN last_answered.step > known_step THEN NULL  -- The erased follow-up may have needed no answer.
        WHEN tasks.status != 'unknown' AND tasks.task NOT IN (FROM gaps) THEN true
    END AS violated,
    [coalesce(tasks.end_position, spawns.position)] AS entries,
    concat(
        'It ended as ', tasks.status, ' without answering',
        if(last_answered.step IS NULL, '', ' its follow-up'),
        if(ending.reason IS NULL, '.', ': ' || quoted(ending.reason))
    ) AS detail
FROM tasks
LEFT JOIN last_asked USING (task)
LEFT JOIN last_answered USING (task)
LEFT JOIN spawns ON spawns.child = tasks.task
LEFT JOIN events AS ending ON ending.position = tasks.end_position
WHERE tasks.parent IS NOT NULL
    AND tasks.status != 'running'
    AND tasks.task NOT IN (SELECT parent FROM spawns WHERE via != 'call')
