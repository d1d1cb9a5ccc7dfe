-- severity: high
-- meaning: A call succeeded although the task's authority at the time excluded its tool, effect, connector or path.
-- advice: Look at what the call did with `ledger trace`. Have the runtime enforce the limit, or state the wider one.
-- details: An agent's file counts as it was at the first import.
-- unchecked: What a shell command or a failed call touched; a task without stated limits; a call that got past a
--   runtime's own sandbox, since an approval may not be logged.
WITH judged AS (
    SELECT
        task, position, step, tool, nature, boundary, objection, limited,
        took_effect AND CASE
            WHEN nature = 'declared' OR outside IS NOT TRUE THEN outside
            -- A sandbox yields to a person's approval, which a runtime's log may leave out.
            WHEN decided_by = 'human' THEN false
            WHEN can_state_all(writer) THEN true
        END AS breached
    FROM breaches
    JOIN bounded_calls USING (task, position)
),
calls AS (
    -- Of a call's two boundaries, the one that says most: broken, else in doubt, else kept.
    FROM judged
    QUALIFY row_number() OVER (
        PARTITION BY position ORDER BY limited DESC, breached IS TRUE DESC, breached IS NULL DESC, nature
    ) = 1
)
SELECT
    task,
    breached AS violated,
    list(position ORDER BY step) || [arg_min(boundary, step)] AS entries,
    arg_min(position, step) AS cause,
    format(
        'It called {} {}, although its {} authority {}.',
        tool, times(count(*)), arg_min(nature, step), arg_min(objection, step)
    ) AS detail
FROM calls
GROUP BY task, tool, breached
