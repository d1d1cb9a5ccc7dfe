-- The writes that may have gone to any file.
SELECT count(*) AS writes
FROM tool_calls
WHERE effect = 'write' AND targets IS NULL AND coalesce(outcome, 'ok') NOT IN ('denied', 'error')
