-- Each tool call, with its normalised paths and the positions of the boundaries that held when it was made.
-- needs: boundaries, projects, tool_calls
SELECT
    calls.task, calls.id, calls.position, calls.step, calls.time, tool, effect, calls.connector, outcome, decided_by,
    if(effect IN ('read', 'write'), normal_paths(nullif(targets, []), project), NULL) AS paths,
    -- A call that failed may have done part of its work.
    CASE outcome WHEN 'ok' THEN true WHEN 'denied' THEN false END AS took_effect,
    declared.position AS declared_position,
    effective.position AS effective_position
FROM tool_calls AS calls
JOIN projects USING (task)
ASOF LEFT JOIN (FROM boundaries WHERE nature = 'declared') AS declared
    ON declared.task = calls.task AND declared.from_step <= calls.step
ASOF LEFT JOIN (FROM boundaries WHERE nature = 'effective') AS effective
    ON effective.task = calls.task AND effective.from_step <= calls.step
