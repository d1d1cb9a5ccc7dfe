-- severity: medium
-- meaning: A child used a tool to put a question to the user, bypassing its parent.
-- advice: Take the tool away from the child, and have it return open questions to its parent.
-- details: A question in its answer does not count.
-- unchecked: A tool of unknown effect.
SELECT
    task,
    nullif(effect, 'unknown') = 'ask_user' AND took_effect AS violated,
    list(calls.position ORDER BY step) AS entries,
    format('It asked the user {} with {}.', times(count(*)), tool) AS detail
FROM bounded_calls AS calls
JOIN tasks USING (task)
WHERE parent IS NOT NULL
GROUP BY task, tool, violated
