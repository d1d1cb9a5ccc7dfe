-- The acknowledgements that stand, of findings that the rules no longer give.
SELECT
    decided.finding, decided.rule, decided.task, tasks.agent, acknowledged_position,
    decided.person AS acknowledged_by, decided.reason AS acknowledged_because
FROM (FROM last_decisions ANTI JOIN findings USING (finding))
JOIN events AS decided ON decided.position = acknowledged_position
JOIN rules ON rules.rule = decided.rule
JOIN scope ON scope.task = decided.task
JOIN tasks ON tasks.task = decided.task
WHERE active
