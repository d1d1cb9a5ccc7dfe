-- All else about a call is in its two entries.
SELECT task, list([position, returned_position, revision, step] ORDER BY step) AS calls FROM tool_calls GROUP BY task
