-- One row for each case that violates its rule, acknowledged or not.
WITH found AS (
    SELECT *, row_number() OVER () AS row FROM (SELECT DISTINCT * FROM dated_cases WHERE violated)
),
cited AS (
    SELECT row, string_agg(coalesce(corrects, id), ' ' ORDER BY coalesce(corrects, id)) AS ids
    FROM (SELECT row, unnest(entries) AS position FROM found) JOIN events USING (position)
    GROUP BY row
),
named AS (
    -- The id rests on what the finding cites, so new evidence reopens one that was acknowledged.
    SELECT sha256(concat_ws(' ', rule, task, ids))[:12] AS finding, found.* FROM found LEFT JOIN cited USING (row)
),
acknowledgements AS (
    SELECT finding, max(position) AS position FROM timeline WHERE kind = 'finding.acknowledged' GROUP BY finding
)
SELECT
    finding, rule, severity, task, entries, coalesce(cause, entries[1]) AS cause, detail, time,
    acknowledgements.position AS acknowledged_position
FROM named
JOIN rules USING (rule)
LEFT JOIN acknowledgements USING (finding)
