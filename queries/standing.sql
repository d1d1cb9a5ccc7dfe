-- One result's chain against the revisions that are newest now: what a parent checks before it accepts.
WITH reported AS (
    -- The parent's revision that the envelope itself names, by label or else by number.
    SELECT revisions.task, revisions.revision
    FROM results
    JOIN tasks USING (task)
    JOIN revisions
        ON revisions.task = tasks.parent AND envelope.revision IN (revisions.label, revisions.revision::VARCHAR)
    WHERE result = $result::VARCHAR
    ORDER BY revisions.label = envelope.revision DESC NULLS LAST, revisions.revision DESC
    LIMIT 1
),
chain AS (
    -- Where the log and the envelope disagree, the older counts.
    SELECT chains.* REPLACE (least(chains.revision, reported.revision) AS revision)
    FROM chains LEFT JOIN reported USING (task)
    WHERE result = $result::VARCHAR
)
SELECT
    chain.task, tasks.agent, chain.revision, asked.instructions,
    chain.newest, latest.id AS newest_id, latest.instructions AS newest_instructions,
    deliveries.id IS NOT NULL AS delivered,
    -- Against an unknown revision, nothing shows that the result is current.
    chain.newest > coalesce(greatest(chain.revision, chain.judged), 0) AS unreconciled
FROM chain
JOIN tasks USING (task)
LEFT JOIN revisions AS asked ON asked.task = chain.task AND asked.revision = chain.revision
LEFT JOIN revisions AS latest ON latest.task = chain.task AND latest.revision = chain.newest
LEFT JOIN deliveries ON deliveries.result = chain.result AND deliveries.recipient = chain.task
ORDER BY chain.depth
