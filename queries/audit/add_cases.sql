-- Keeps one rule's output. A finding must cite entries, since its id and its time rest on them.
INSERT INTO cases
WITH given AS (
    SELECT
        task, violated::BOOLEAN AS violated, cause::BIGINT AS cause, detail,
        list_filter(entries::BIGINT[], lambda entry: entry IS NOT NULL) AS cited
    FROM rule_output
),
extent AS (
    SELECT max(position) AS newest FROM events
)
SELECT
    $rule,
    if(tasks.task IS NULL, error('it gave a row whose `task` is no task''s id'), tasks.task),
    violated,
    CASE
        WHEN violated IS NOT true THEN cited
        WHEN coalesce(cited, []) = [] THEN error('it gave a finding whose `entries` is null or empty')
        WHEN list_min(cited || [cause]) < 0 OR list_max(cited || [cause]) > newest THEN error(format(
            'it gave a finding whose `entries` or `cause` is not in the log; positions run from 0 to {}', newest
        ))
        ELSE cited
    END,
    cause,
    if(violated, coalesce(detail::VARCHAR, ''), NULL)
FROM given
CROSS JOIN extent
LEFT JOIN tasks ON tasks.task = given.task::VARCHAR
