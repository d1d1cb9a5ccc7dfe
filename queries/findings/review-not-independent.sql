-- severity: medium
-- meaning: A child that was to give an independent review inherited its parent's conversation, or was shown the
--   proposed answer.
-- advice: Repeat the review with a fresh child that gets the work and the criteria, but not the parent's answer.
-- details: Only spawns that are marked as a review count, and one passes only if its context rules out both.
SELECT
    child AS task,
    inherits_history(context) OR context.choice = 'inherited' OR context.includes_proposed_answer AS violated,
    [spawns.position, nullif(context_position, spawns.position)] AS entries,
    if(
        context.includes_proposed_answer,
        'It was to review independently, but was shown the proposed answer.',
        'It was to review independently, but inherited its parent''s conversation.'
    ) AS detail
FROM spawns
JOIN tasks ON tasks.task = child
WHERE review
