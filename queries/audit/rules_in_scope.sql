SELECT
    rules.*,
    count(*) FILTER (violated IS NOT NULL) AS checked,
    count(task) FILTER (violated IS NULL) AS not_checkable
FROM rules
LEFT JOIN (FROM dated_cases JOIN scope USING (task) WHERE in_period(time, since, until)) USING (rule)
GROUP BY ALL
