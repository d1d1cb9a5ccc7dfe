-- description: How many instructions each child got after its brief, by agent. Unknown counts the children
--   whose instructions are not in the log.
WITH counted AS (
    SELECT coalesce(role, agent) AS agent, nullif(newest_revision, 0) - 1 AS after_brief
    FROM tasks JOIN scope USING (task)
    WHERE active AND parent IS NOT NULL
)
SELECT
    agent,
    count(*) AS children,
    count(*) FILTER (after_brief IS NULL) AS unknown,
    sum(after_brief) AS follow_ups,
    round(avg(after_brief), 2) AS per_child,
    max(after_brief) AS most
FROM counted
GROUP BY agent
ORDER BY per_child DESC, agent
