SELECT findings.*, tasks.agent, acknowledgement.person AS acknowledged_by, acknowledgement.reason AS acknowledged_because
FROM findings
JOIN scope USING (task)
JOIN tasks USING (task)
LEFT JOIN events AS acknowledgement ON acknowledgement.position = findings.acknowledged_position
WHERE in_period(findings.time, since, until)
