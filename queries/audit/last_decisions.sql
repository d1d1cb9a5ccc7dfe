-- The last acknowledgement or reopening of each finding. `acknowledged_position` is null after a reopening.
SELECT
    finding, max(position) AS decided_position,
    if(arg_max(kind, position) = 'finding.acknowledged', max(position), NULL) AS acknowledged_position
FROM timeline
WHERE kind IN ('finding.acknowledged', 'finding.reopened')
GROUP BY finding
