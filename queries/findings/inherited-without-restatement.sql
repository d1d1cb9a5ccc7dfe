-- severity: info
-- meaning: A child inherited its parent's conversation, and the spawn does not restate the goal.
-- advice: Give a `restatement` with the goal, the assumptions that no longer hold and the allowed actions.
-- unchecked: Anything but the recorder and `ledger append`. In a runtime's log, a restatement would be prose in the
--   brief.
SELECT
    child AS task,
    inherits_history(context)
        AND if(can_state_all(writer) AND NOT erased, coalesce(trim(restatement.goal), '') = '', NULL) AS violated,
    [spawns.position, nullif(context_position, spawns.position)] AS entries,
    'It inherited its parent''s conversation, without being told again what the goal is.' AS detail
FROM spawns
JOIN tasks ON tasks.task = child
WHERE inherits_history(context) IS NOT FALSE
