-- severity: medium
-- meaning: A child put a question to the user with a tool, past its parent. A question in its answer does not count,
--   and a tool of unknown effect is not checkable.
-- advice: Take the tool away from the child, and have it return open questions to its parent.
SELECT
    task,
    nullif(effect, 'unknown') = 'ask_user' AND took_effect AS violated,
    list(calls.position ORDER BY step) AS entries,
    format('It asked the user {} with {}.', times(count(*)), tool) AS detail
FROM bounded_calls AS calls
JOIN tasks USING (task)
WHERE parent IS NOT NULL
GROUP BY task, tool, violated
