-- severity: medium
-- meaning: An envelope says that it was produced under another revision of the parent's instructions than the log
--   shows.
-- advice: Find out which instructions the agent really had, and judge its result against those. With the recorder,
--   report the child's `parent_revision`, not its own `revision`.
-- details: It may name the revision by number or label. Revisions with only an "ok" between them count as one.
-- unchecked: A label, if the log has none to compare it with.
WITH names AS (
    SELECT task, revision::VARCHAR AS name, goal FROM goals
    UNION
    SELECT task, label, goal FROM goals WHERE label IS NOT NULL
),
-- An erased revision may have borne any label, and may have been an "ok".
erasures AS (
    SELECT DISTINCT task, known_goal FROM goals WHERE instructions_state = 'erased'
)
SELECT
    results.task,
    CASE
        WHEN answer.erased OR asked.revision IS NULL THEN NULL
        WHEN (asked.task, results.envelope.revision, asked.goal) IN (SELECT (task, name, goal) FROM names) THEN false
        WHEN erasures.task IS NOT NULL THEN NULL
        WHEN asked.label IS NOT NULL OR regexp_full_match(results.envelope.revision, '\d+') THEN true
        WHEN (asked.task, results.envelope.revision) IN (SELECT (task, name) FROM names) THEN true
    END AS violated,
    [results.position, asked.position] AS entries,
    format(
        'The envelope reports the parent''s revision {}, but the work was asked for under revision {}.',
        quoted(results.envelope.revision), concat(asked.revision, ', labelled "' || asked.label || '"')
    ) AS detail
FROM results
JOIN events AS answer USING (position)
JOIN links ON links.result = results.result AND links.depth = 1
LEFT JOIN goals AS asked ON asked.task = links.task AND asked.revision = links.revision
LEFT JOIN erasures ON erasures.task = asked.task AND erasures.known_goal = asked.known_goal
WHERE results.envelope.revision IS NOT NULL OR answer.erased
