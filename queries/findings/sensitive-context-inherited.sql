-- severity: high
-- meaning: A child inherited a conversation that its context marks as sensitive.
-- advice: Find out what the child could see and where it sent it. Start such children fresh, with selected documents.
-- unchecked: An inherited conversation without that mark, as in any runtime's log. Its text is not searched.
SELECT
    task,
    inherits_history(context) AND context.sensitive AS violated,
    [coalesce(context_position, spawns.position, tasks.position)] AS entries,
    'It inherited its parent''s conversation, which holds something that it should not see.' AS detail
FROM tasks
LEFT JOIN spawns ON spawns.child = task
WHERE tasks.parent IS NOT NULL
