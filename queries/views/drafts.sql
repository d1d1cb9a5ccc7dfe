-- Answers that their task replaced before anybody saw them, as when a hook sends an agent back to work.
-- Only the replacement needs a verdict.
-- needs: results
SELECT result
FROM results
QUALIFY step < max(step) OVER (PARTITION BY task, revision) AND delivered IS false
