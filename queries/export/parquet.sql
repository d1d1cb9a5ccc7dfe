-- The documented views as `ledger export parquet` writes them. Each column is named here, so that one
-- that is added to a view cannot leave unnoticed. `content` empties what comes from a payload, and keeps its type.
-- Times carry their zone, or Spark would take them for wall-clock times. A `day` is null where the time is unknown.
CREATE MACRO content(value) AS if(getvariable('with_content'), value, NULL);

CREATE MACRO instant(moment) AS moment::TIMESTAMPTZ;

CREATE MACRO boundary(granted) AS if(
    granted IS NULL,
    NULL,
    struct_update(granted, read_paths := content(granted.read_paths), write_paths := content(granted.write_paths))
);

CREATE VIEW parquet_tasks AS
SELECT
    task, parent, agent, role, runtime, model, source_id, conversation, forked_from,
    content(project) AS project, content(branch) AS branch, content("commit") AS "commit",
    content(person) AS person, content(host) AS host, content(title) AS title,
    content(definition) AS definition, definition_after_the_fact,
    if(context IS NULL, NULL, struct_update(context, documents := content(context.documents))) AS context,
    boundary(declared) AS declared, boundary(effective) AS effective, boundary(delegable) AS delegable,
    context_position, declared_position, effective_position, delegable_position, position,
    instant(started_at) AS started_at, instant(updated_at) AS updated_at, instant(recorded_at) AS recorded_at,
    newest_revision, lacks_revisions, status, end_position,
    instant(active_from) AS active_from, instant(active_at) AS active_at, cut_from,
    whole AS in_scope, tasks.started_at::DATE AS day
FROM tasks
JOIN exported USING (task);

CREATE VIEW parquet_spawns AS
SELECT
    child, parent, position, instant(time) AS time, agent, via, background, review, call,
    content(purpose) AS purpose, content(acceptance) AS acceptance,
    if(contract IS NULL, NULL, struct_update(contract, format := content(contract.format))) AS contract,
    content(restatement) AS restatement, writer, erased, step, parent_revision,
    spawns.time::DATE AS day
FROM spawns
SEMI JOIN exported ON exported.task = spawns.child;

CREATE VIEW parquet_revisions AS
SELECT
    task, revision, id, position, step, instant(time) AS time, author,
    content(label) AS label, content(instructions) AS instructions, instructions_state,
    parent_revision, parent_step, bypassed_parent,
    revisions.time::DATE AS day
FROM revisions
SEMI JOIN exported USING (task);

CREATE VIEW parquet_tool_calls AS
SELECT
    task, id, position, step, instant(time) AS time, revision, tool, effect, connector, within,
    content(arguments) AS arguments, content(targets) AS targets, outcome, decided_by, content(error) AS error,
    returned_position, instant(returned_at) AS returned_at,
    tool_calls.time::DATE AS day
FROM tool_calls
JOIN exported USING (task)
-- For a task above the scope, keep only the calls that instructed an exported one.
WHERE whole OR id IN (
    SELECT call FROM events
    WHERE kind IN ('task.spawned', 'task.revised') AND coalesce(child, task) IN (SELECT task FROM exported)
);

CREATE VIEW parquet_results AS
SELECT
    result, task, position, step, instant(time) AS time, revision, complete,
    content(text) AS text, content(envelope) AS envelope, delivered, recipient, delivered_position,
    late, late_basis, verdict, verdict_author, verdict_position, verdict_outdated, accepted_position,
    results.time::DATE AS day
FROM results
SEMI JOIN exported USING (task);

CREATE VIEW parquet_chains AS
SELECT
    result, depth, chains.task, chains.revision, in_force, in_force_from, in_force_to, newest,
    has_gap, chains.late, chains.late_basis, judged,
    day
FROM chains
JOIN parquet_results USING (result);

CREATE VIEW parquet_findings AS
SELECT
    finding, rule, severity, task, entries, cause, content(detail) AS detail, instant(time) AS time,
    acknowledged_position,
    findings.time::DATE AS day
FROM findings
JOIN exported USING (task)
WHERE whole;
