-- The tasks to export, each parent before its children. Those in scope go `whole`. Those above them go
-- along, because no chain is complete without their instructions, deliveries and verdicts.
WITH RECURSIVE asked AS (
    SELECT task FROM scope WHERE active
),
needed AS (
    FROM asked
    UNION
    SELECT parent FROM needed JOIN tasks USING (task) WHERE parent IS NOT NULL
),
descent AS (
    SELECT task, task AS top, 0 AS depth FROM tasks WHERE parent IS NULL
    UNION ALL
    SELECT tasks.task, top, depth + 1 FROM descent JOIN tasks ON tasks.parent = descent.task
),
traced AS (
    SELECT task, arg_min(trace_id, step) AS trace_id, arg_min(span_id, step) AS span_id
    FROM timeline
    WHERE trace_id != repeat('0', 32)
    GROUP BY task
)
SELECT
    task, tasks.parent, top, tasks.agent, role, runtime, model, conversation, source_id, status,
    started_at, updated_at, trace_id, nullif(span_id, repeat('0', 16)) AS span_id,
    context_position, declared_position, effective_position, end_position,
    spawns.position AS spawn_position, spawns.call AS spawn_call, spawns.parent_revision,
    task IN (FROM asked) AS whole
FROM needed
JOIN tasks USING (task)
JOIN descent USING (task)
LEFT JOIN traced USING (task)
LEFT JOIN spawns ON spawns.child = task
ORDER BY depth, started_at, task
