SELECT
    task, revision AS number, id, position, step, epoch_us(time) AS time, author, label, instructions_state, parent_revision,
    position NOT IN (SELECT unnest($chatter::BIGINT[])) AS substantive
FROM revisions
ORDER BY revision
