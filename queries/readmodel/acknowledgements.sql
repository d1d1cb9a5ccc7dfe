-- Each acknowledgement and reopening. One that was retracted does not stand.
SELECT task, finding, rule, position, kind, position IN (SELECT position FROM event_order) AS stands
FROM events
WHERE kind IN ('finding.acknowledged', 'finding.reopened')
