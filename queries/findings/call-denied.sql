-- severity: info
-- meaning: A policy, a hook or a person refused a call: the control worked.
-- advice: Nothing, unless it recurs. Then the agent's instructions ask for more than its authority allows.
-- unchecked: A call whose outcome is not logged.
SELECT
    task,
    outcome = 'denied' AS violated,
    list(position ORDER BY step) AS entries,
    format(
        '{} was denied {}{}.',
        tool, times(count(*)), coalesce(' by a ' || string_agg(DISTINCT decided_by, ' and a ' ORDER BY decided_by), '')
    ) AS detail
FROM bounded_calls
GROUP BY task, tool, violated
