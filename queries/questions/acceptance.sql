-- One result's chain against the revisions that are newest now: what a parent checks before it accepts.
WITH answer AS MATERIALIZED (
    FROM results WHERE result = $result::VARCHAR
),
reported AS (
    -- The parent's revision that the envelope itself names, by label or else by number.
    SELECT revisions.task, revisions.revision
    FROM answer
    JOIN tasks USING (task)
    JOIN revisions
        ON revisions.task = tasks.parent AND envelope.revision IN (revisions.label, revisions.revision::VARCHAR)
    ORDER BY revisions.label = envelope.revision DESC NULLS LAST, revisions.revision DESC
    LIMIT 1
),
chain AS (
    -- Where the log and the envelope disagree, the older counts.
    SELECT chains.* REPLACE (least(chains.revision, reported.revision) AS revision)
    FROM chains SEMI JOIN answer USING (result) LEFT JOIN reported USING (task)
)
SELECT
    chain.task, tasks.agent, chain.revision, asked.instructions,
    chain.newest, latest.id AS newest_id, latest.instructions AS newest_instructions,
    deliveries.id IS NOT NULL AS delivered,
    -- Against an unknown revision, nothing shows that the result is current.
    chain.newest > coalesce(greatest(chain.revision, chain.judged), 0) AS unreconciled,
    -- These are the result's, and the same in each row.
    answer.verdict, coalesce(verdicts.task, answer.recipient) AS judge,
    coalesce(losses.last > coalesce(answer.verdict_position, -1), false) AS lacks_revisions
FROM chain
JOIN tasks USING (task)
JOIN answer USING (result)
CROSS JOIN (SELECT max(position) AS last FROM timeline SEMI JOIN chain USING (task) WHERE dropped_revisions > 0) AS losses
LEFT JOIN verdicts USING (result)
LEFT JOIN revisions AS asked ON asked.task = chain.task AND asked.revision = chain.revision
LEFT JOIN revisions AS latest ON latest.task = chain.task AND latest.revision = chain.newest
LEFT JOIN deliveries ON deliveries.result = chain.result AND deliveries.recipient = chain.task
ORDER BY chain.depth
