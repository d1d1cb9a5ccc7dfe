SELECT
    task, revision AS number, id, position, step, epoch_us(time) AS time, author, label, instructions_state, parent_revision,
    position NOT IN (SELECT unnest($chatter::BIGINT[])) AS substantive,
    parent_step, withdrawn_position
FROM revisions
LEFT JOIN (SELECT task, revision, position AS withdrawn_position FROM withdrawals) USING (task, revision)
ORDER BY revision
