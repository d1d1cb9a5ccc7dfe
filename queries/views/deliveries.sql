-- The first time that each task saw each result. Whoever accepts one has seen it.
-- needs: tasks, timeline
WITH seen AS (
    SELECT result, task AS recipient, id, position, step, time, revision, in_force, basis
    FROM timeline
    WHERE kind IN ('result.delivered', 'result.accepted')
    QUALIFY row_number() OVER (PARTITION BY result, task ORDER BY step) = 1
),
reports AS (
    -- For each answer that the parent saw: the first delivery among this answer and the task's later ones.
    SELECT
        answer.task, answer.step AS returned_step,
        arg_min(seen.id, seen.step) OVER (PARTITION BY answer.task ORDER BY answer.step DESC) AS first_seen
    FROM timeline AS answer
    JOIN tasks USING (task)
    JOIN seen ON seen.result = answer.id AND seen.recipient = tasks.parent
    WHERE answer.kind = 'result.returned'
)
SELECT
    seen.*,
    -- A causal link upward: the first delivery to the recipient's own parent that must come later,
    -- because the recipient returned that result after it saw this one.
    reports.first_seen AS followed_by
FROM seen
ASOF LEFT JOIN reports ON reports.task = seen.recipient AND reports.returned_step > seen.step
