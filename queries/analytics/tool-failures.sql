-- description: Failures and denials by tool. The rates are of the calls whose outcome is known.
-- min_calls: 1; leave out tools with fewer
SELECT
    tool,
    count(*) AS calls,
    count(*) FILTER (outcome = 'error') AS failed,
    count(*) FILTER (outcome = 'denied') AS denied,
    count(*) FILTER (outcome IS NULL) AS unknown,
    round(100 * failed / nullif(calls - unknown, 0), 1) AS failed_pct,
    round(100 * denied / nullif(calls - unknown, 0), 1) AS denied_pct
FROM tool_calls
JOIN scope USING (task)
WHERE counts_in_period(time, since, until, active)
GROUP BY tool
HAVING calls >= $min_calls::BIGINT
ORDER BY failed + denied DESC, calls DESC, tool
