-- severity: low
-- meaning: A subagent has not answered its latest instructions, and it or its parent has ended.
-- advice: See with `ledger trace` how far it got and what it changed, and whether the parent made up for it.
-- details: One that handed its work on does not count.
-- unchecked: Its record is missing or has gaps; it may still be at work in the background.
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
        -- An agent's span need not carry the answer that it gave.
        WHEN tasks.status = 'completed' AND split_part(spawns.writer, '@', 1) IN ('otlp', 'import:otlp') THEN NULL
        WHEN tasks.status = 'running' AND coalesce(spawns.background, NOT can_state_all(spawns.writer)) THEN NULL
        WHEN tasks.status != 'unknown' AND tasks.task NOT IN (FROM gaps) THEN true
    END AS violated,
    if(
        tasks.status = 'running', [parent.end_position, spawns.position], [coalesce(tasks.end_position, spawns.position)]
    ) AS entries,
    concat(
        if(
            tasks.status = 'running',
            format('Its parent ended as {}, and it never answered', parent.status),
            format('It ended as {} without answering', tasks.status)
        ),
        if(last_answered.step IS NULL, '', ' its follow-up'),
        if(ending.reason IS NULL, '.', ': ' || quoted(ending.reason))
    ) AS detail
FROM tasks
LEFT JOIN last_asked USING (task)
LEFT JOIN last_answered USING (task)
JOIN tasks AS parent ON parent.task = tasks.parent
LEFT JOIN spawns ON spawns.child = tasks.task
LEFT JOIN events AS ending ON ending.position = tasks.end_position
-- After a handoff or a graph edge, the parent is meant to end first.
WHERE (tasks.status != 'running' OR (parent.end_position IS NOT NULL AND spawns.via = 'call'))
    AND tasks.task NOT IN (SELECT parent FROM spawns WHERE via != 'call')
