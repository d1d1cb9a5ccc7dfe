-- One row for each tool call. The outcome is null if no return is recorded, or it names none.
-- needs: timeline
SELECT
    called.task, called.id, called.position, called.step, called.time, called.revision,
    called.tool, called.effect, called.connector, called.within, called.arguments, called.targets,
    returned.outcome, returned.decided_by, returned.error,
    returned.position AS returned_position, returned.time AS returned_at
FROM timeline AS called
LEFT JOIN (
    SELECT task, call, outcome, decided_by, error, position, time
    FROM timeline
    WHERE kind = 'tool.returned'
    QUALIFY row_number() OVER (PARTITION BY task, call ORDER BY step DESC) = 1
) AS returned ON returned.call = called.id AND returned.task = called.task
WHERE called.kind = 'tool.called'
