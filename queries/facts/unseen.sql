-- Results that their parent is known not to have seen. A program that records its own steps holds the answer
-- whether or not it records receiving it, so its silence proves nothing.
-- needs: results
SELECT results.result
FROM results
JOIN events USING (position)
WHERE delivered IS false AND NOT can_state_all(writer)
