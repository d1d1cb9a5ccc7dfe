-- One row for each tool call. The outcome is null if no return is recorded, or it names none.
-- The policy supplies the effect and the targets that a call's record lacks.
-- needs: timeline
SELECT
    called.task, called.id, called.position, called.step, called.time, called.revision,
    called.tool, effect_of(called.tool, called.effect) AS effect,
    called.connector, called.within, called.arguments,
    coalesce(called.targets, nullif(texts_at(called.arguments, policy_for(called.tool).targets), [])) AS targets,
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
