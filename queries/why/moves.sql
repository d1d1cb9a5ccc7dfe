-- The files that a command moved to one of $files, each with the time of its last move.
SELECT source, max(time) AS time
FROM aimed_calls JOIN tool_calls USING (position)
WHERE source IS NOT NULL AND outcome = 'ok' AND list_contains($files::VARCHAR[], file)
GROUP BY source
