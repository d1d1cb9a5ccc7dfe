-- severity: info
-- meaning: A child used an MCP tool, connector or plugin, and its declared authority does not expressly allow
--   connectors.
-- advice: If your policy keeps connectors from children, take the tool away and raise this rule's severity.
-- unchecked: The source does not say where a tool comes from.
SELECT
    calls.task,
    connector AND took_effect AND declared.connectors IS NOT TRUE AS violated,
    list(calls.position ORDER BY step) AS entries,
    format('It used the connector tool {} {}.', tool, times(count(*))) AS detail
FROM bounded_calls AS calls
JOIN tasks USING (task)
LEFT JOIN (FROM boundaries WHERE nature = 'declared') AS declared
    ON declared.task = calls.task AND declared.position = calls.declared_position
WHERE parent IS NOT NULL
GROUP BY calls.task, tool, violated
