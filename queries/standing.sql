-- One result's chain against the revisions that are newest now: what a parent checks before it accepts.
SELECT
    chains.task, tasks.agent, chains.revision, asked.instructions,
    chains.newest, latest.id AS newest_id, latest.instructions AS newest_instructions,
    deliveries.id IS NOT NULL AS delivered,
    -- Against an unknown revision, nothing shows that the result is current.
    chains.newest > coalesce(greatest(chains.revision, chains.judged), 0) AS unreconciled
FROM chains
JOIN tasks USING (task)
LEFT JOIN revisions AS asked ON asked.task = chains.task AND asked.revision = chains.revision
LEFT JOIN revisions AS latest ON latest.task = chains.task AND latest.revision = chains.newest
LEFT JOIN deliveries ON deliveries.result = chains.result AND deliveries.recipient = chains.task
WHERE chains.result = $result
ORDER BY chains.depth
