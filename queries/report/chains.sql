-- The instructions behind each open finding, from the top task down.
WITH RECURSIVE open_findings AS (
    SELECT DISTINCT finding, task, entries, cause FROM findings JOIN scope USING (task)
    WHERE acknowledged_position IS NULL AND in_period(time, since, until)
),
cited AS (
    SELECT finding, task, cause, unnest(entries) AS position, generate_subscripts(entries, 1) AS nth FROM open_findings
),
subjects AS (
    -- A finding is about an answer that it cites, else about an act of its own task. Its cause comes first.
    SELECT cited.finding, position AS about, id AS result, kind, revision
    FROM cited JOIN timeline USING (position)
    WHERE kind = 'result.returned' OR (timeline.task = cited.task AND kind IN ('tool.called', 'task.revised'))
    QUALIFY row_number() OVER (PARTITION BY cited.finding ORDER BY kind = 'result.returned' DESC, position = cited.cause DESC, nth) = 1
),
climb AS (
    -- With neither, the chain is that of the task's first instructions.
    SELECT finding, about, 0 AS depth, task, if(about IS NULL, 1, revision) AS revision, [task] AS passed
    FROM open_findings LEFT JOIN subjects USING (finding)
    WHERE kind IS DISTINCT FROM 'result.returned'
    UNION ALL
    SELECT finding, about, depth + 1, tasks.parent, revisions.parent_revision, passed || [tasks.parent]
    FROM climb JOIN tasks USING (task) LEFT JOIN revisions USING (task, revision)
    WHERE tasks.parent IS NOT NULL AND NOT list_contains(passed, tasks.parent)
),
link AS (
    -- An answer's chain also has what was certainly said after it was asked for.
    SELECT finding, about, depth, task, chains.revision, in_force_from AS last_said FROM subjects JOIN chains USING (result)
    UNION
    SELECT finding, about, depth, task, revision, revision FROM climb
)
SELECT
    finding,
    about,
    link.task,
    tasks.agent,
    said.revision,
    coalesce(said.revision > link.revision, false) AS said_later,
    said.position,
    said.author,
    coalesce(said.instructions_state, 'unknown') AS state,
    said.instructions[:400] AS excerpt,
    coalesce(greatest(length(said.instructions) - 400, 0), 0) AS characters_cut
FROM link
JOIN tasks USING (task)
LEFT JOIN revisions AS said
    ON said.task = link.task AND said.revision BETWEEN link.revision AND greatest(link.revision, last_said)
ORDER BY finding, depth DESC, said.revision
