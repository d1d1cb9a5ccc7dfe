-- One row for each tool call. The outcome is null if no return is recorded, or it names none.
SELECT
    called.task, called.id, called.position, called.step, called.time, called.revision,
    called.tool, called.effect, called.connector, called.within,
    returned.outcome, returned.decided_by,
    returned.position AS returned_position, returned.time AS returned_at
FROM timeline AS called
LEFT JOIN timeline AS returned
    ON returned.call = called.id AND returned.task = called.task AND returned.kind = 'tool.returned'
WHERE called.kind = 'tool.called'
QUALIFY row_number() OVER (PARTITION BY called.id ORDER BY returned.step DESC) = 1
