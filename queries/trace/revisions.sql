-- Of several withdrawals of one revision, the first stands.
SELECT
    task, revision AS number, id, position, step, epoch_us(time) AS time, author, label, instructions_state, parent_revision,
    position NOT IN (SELECT unnest($chatter::BIGINT[])) AS substantive,
    parent_step, withdrawn_position
FROM revisions
LEFT JOIN (
    SELECT task, revision, min(position) AS withdrawn_position FROM timeline WHERE kind = 'revision.withdrawn' GROUP BY ALL
) USING (task, revision)
ORDER BY revision
