-- The unjudged revisions that may have changed the work. A result needs a verdict if one is `certain`.
-- needs: revisions, unjudged
WITH said AS MATERIALIZED (
    SELECT position, quotable(instructions) AS instructions FROM revisions WHERE substantive(revisions.instructions)
)
SELECT unjudged.* REPLACE (said.instructions AS instructions) FROM unjudged JOIN said USING (position)
