-- Keeps one rule's output. Of a case that passed, only enough to count and date it.
INSERT INTO cases
SELECT
    $rule,
    if(tasks.task IS NULL, error('it gave a row whose `task` is no task''s id'), tasks.task),
    violated,
    if(violated, list_filter(entries::BIGINT[], lambda entry: entry IS NOT NULL), (entries::BIGINT[])[:1]),
    cause,
    if(violated, coalesce(detail::VARCHAR, ''), NULL)
FROM (SELECT task, violated::BOOLEAN AS violated, entries, cause, detail FROM rule_output) AS given
LEFT JOIN tasks ON tasks.task = given.task::VARCHAR
