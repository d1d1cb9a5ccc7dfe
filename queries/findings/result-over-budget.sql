-- severity: low
-- meaning: A subagent's result is larger than its contract allows or, if that names no budget, than the policy's
--   `result_bytes`.
-- advice: Have the agent put long output in the evidence store and cite the decisive passage.
-- details: Its text and its envelope's prose count, in UTF-8; references to evidence do not. A result without a
--   budget is not looked at.
WITH measured AS (
    SELECT
        answer.task, answer.position, answer.erased,
        if(spawns.contract.max_bytes IS NULL, NULL, spawns.position) AS contract_position,
        coalesce(spawns.contract.max_bytes, limits.result_bytes) AS budget,
        strlen(concat(
            answer.text,
            envelope.assessment,
            array_to_string(list_concat(envelope.findings, envelope.checks, envelope.open_questions), '')
        )) AS bytes
    FROM timeline AS answer
    JOIN tasks USING (task)
    LEFT JOIN spawns ON spawns.child = answer.task
    CROSS JOIN limits
    WHERE answer.kind = 'result.returned' AND tasks.parent IS NOT NULL
)
SELECT
    task,
    if(erased OR bytes = 0, NULL, bytes > budget) AS violated,  -- No bytes at all: the content was not captured.
    [position, contract_position] AS entries,
    format('The result has {:,} bytes, and its budget is {:,}.', bytes, budget) AS detail
FROM measured
WHERE budget IS NOT NULL
