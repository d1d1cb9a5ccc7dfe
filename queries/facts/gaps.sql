-- The tasks whose record is known to have holes. There, that something is not in the log proves nothing.
-- needs: timeline
SELECT DISTINCT task
FROM timeline
WHERE kind IN ('events.dropped', 'source.damaged') OR kind = 'task.rewound' AND records_lost
    OR kind = 'task.started' AND basis = 'inferred' AND parent IS NOT NULL
