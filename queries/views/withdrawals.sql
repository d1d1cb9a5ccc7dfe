-- Each withdrawn revision, with its first withdrawal.
-- needs: timeline
SELECT task, revision, position, time, person, reason
FROM timeline
WHERE kind = 'revision.withdrawn' AND revision IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY task, revision ORDER BY position) = 1
