-- One row for each case that violates its rule, acknowledged or not.
WITH found AS MATERIALIZED (
    SELECT *, row_number() OVER () AS row
    FROM (
        SELECT DISTINCT *, false AS is_former FROM dated_cases WHERE violated
        UNION ALL BY NAME
        SELECT *, true AS is_former FROM former_findings
    )
),
cited AS (
    SELECT
        row, string_agg(coalesce(corrects, id), ' ' ORDER BY coalesce(corrects, id)) AS ids,
        list(position) FILTER (kind != 'task.revised') AS deeds
    FROM (SELECT row, unnest(entries) AS position FROM found) JOIN events USING (position)
    GROUP BY row
),
named AS MATERIALIZED (
    -- The id rests on what the finding cites, so new evidence reopens one that was acknowledged.
    SELECT identified.*, decided_position, acknowledged_position
    FROM (
        SELECT sha256(concat_ws(' ', rule, task, ids))[:12] AS finding, found.*, deeds
        FROM found LEFT JOIN cited USING (row)
    ) AS identified
    LEFT JOIN last_decisions USING (finding)
),
inherited AS (
    -- A finding keeps the id under which it was acknowledged, if that covered all its calls and answers.
    -- It does so when it is reopened too, so that its history stays together.
    SELECT
        present.row, arg_max(former.finding, former.decided_position) AS finding,
        arg_max_null(former.acknowledged_position, former.decided_position) AS acknowledged_position
    FROM named AS present
    JOIN named AS former USING (rule, task)
    WHERE NOT present.is_former AND present.decided_position IS NULL
        AND former.is_former AND former.decided_position IS NOT NULL
        AND list_has_all(former.entries, present.deeds)
    GROUP BY present.row
)
SELECT
    coalesce(inherited.finding, named.finding) AS finding,
    rule, severity, task, entries, coalesce(cause, entries[1]) AS cause, detail, time,
    coalesce(named.acknowledged_position, inherited.acknowledged_position) AS acknowledged_position
FROM named
JOIN rules USING (rule)
LEFT JOIN inherited USING (row)
WHERE NOT is_former
