-- severity: high
-- meaning: A child inherited a conversation that its context marks as sensitive. Without that mark, as in any
--   runtime's log, an inherited conversation is not checkable: its text is not searched.
-- advice: Find out what the child could see and where it sent it. Start such children fresh, with selected documents.
SELECT
    task,
    inherits_history(context) AND context.sensitive AS violated,
    [coalesce(context_position, spawns.position, tasks.position)] AS entries,
    'It inherited its parent''s conversation, which holds something that it should not see.' AS detail
FROM tasks
LEFT JOIN spawns ON spawns.child = task
WHERE tasks.parent IS NOT NULL
