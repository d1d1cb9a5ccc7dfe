-- Every instruction, with its withdrawal and the answer that it replies to: the last one before it, which for the
-- first words in a continued session is the original's. Only a mere "ok", or few words after a question, is a reply.
-- needs: forks, results, revisions, tasks, withdrawals
WITH answers AS (
    SELECT task, step, position, text FROM results
    UNION ALL
    SELECT forks.task, 0, arg_max(position, step), arg_max_null(text, step)
    FROM forks JOIN results ON results.task = original AND results.revision = forks.revision
    WHERE (results.time > forks.started_at) IS NOT true
    GROUP BY forks.task
),
said AS (
    SELECT
        *, substantive(instructions) AS is_substantive,
        lag(step, 1, -1) OVER (PARTITION BY task ORDER BY revision) AS previous_step
    FROM revisions
)
SELECT
    said.task, tasks.agent, said.revision, said.position, said.instructions, said.instructions_state, is_substantive,
    CASE WHEN withdrawals.position IS NOT NULL THEN
        {position: withdrawals.position, time: withdrawals.time, person: withdrawals.person, reason: withdrawals.reason}
    END AS withdrawn,
    CASE WHEN answers.step > previous_step
        AND (NOT is_substantive OR length(said.instructions) <= 80 AND regexp_matches(right(answers.text, 400), '[?？؟]'))
    THEN {position: answers.position, text: answers.text} END AS in_reply_to
FROM said
JOIN tasks USING (task)
LEFT JOIN withdrawals USING (task, revision)
ASOF LEFT JOIN answers ON answers.task = said.task AND answers.step < said.step
ORDER BY said.task, said.revision
