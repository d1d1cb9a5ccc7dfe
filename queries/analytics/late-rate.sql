-- description: How often the answers of subagents were late, by agent and context choice.
SELECT
    coalesce(role, agent) AS agent,
    coalesce(context.choice, 'unknown') AS context,
    count(*) AS results,
    count(*) FILTER (late) AS late,
    count(*) FILTER (late IS NULL) AS unknown,
    round(100 * avg(late::INTEGER), 1) AS late_percent
FROM results
JOIN tasks USING (task)
JOIN scope USING (task)
WHERE parent IS NOT NULL AND counts_in_period(time, since, until, active)
GROUP BY ALL
ORDER BY late_percent DESC, results DESC, agent, context
