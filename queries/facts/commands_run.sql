-- The calls that ran a command line, or may have, and whether all of it could be read. A denied call ran nothing.
-- needs: bounded_calls
SELECT task, position, outcome, coalesce(understood, false) AS understood
FROM bounded_calls
LEFT JOIN shell_calls USING (position)
WHERE (understood IS NOT NULL OR effect = 'unknown') AND outcome IS DISTINCT FROM 'denied'
