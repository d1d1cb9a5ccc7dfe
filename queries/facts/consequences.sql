-- The calls and answers in each suspect instruction's reach. One of unknown revision counts unless it came earlier.
-- needs: reach, suspects, timeline
SELECT suspect, relation, work.task, work.revision, work.kind, work.position, work.step, work.time
FROM reach
JOIN suspects ON suspects.position = suspect
JOIN timeline AS work ON work.task = reach.task AND work.revision IS NOT DISTINCT FROM reach.revision
WHERE work.kind IN ('tool.called', 'result.returned')
    AND (work.revision IS NOT NULL OR relation = 'under' OR coalesce(work.time >= suspects.time, true))
