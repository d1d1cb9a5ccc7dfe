-- One row for each entry: the fields of its event, under the names that `ledger schema` gives them.
-- A column is null where the event's kind has no such field, the source did not say, or it was erased.
-- `withheld` says that only the structure was recorded. Such an entry is `erased` too: its content is not there.
-- Times are in UTC.
CREATE TYPE authority AS STRUCT(
    tools VARCHAR[], denied_tools VARCHAR[], permissions MAP(VARCHAR, VARCHAR), effects VARCHAR[],
    connectors BOOLEAN, read_paths VARCHAR[], write_paths VARCHAR[], label VARCHAR, basis VARCHAR
);

CREATE TYPE citation AS STRUCT(digest VARCHAR, locator VARCHAR, name VARCHAR, size BIGINT, uri VARCHAR);

CREATE TABLE events (
    position BIGINT, id VARCHAR, kind VARCHAR, task VARCHAR, number BIGINT, "order" BIGINT[], by_time BOOLEAN,
    time TIMESTAMP, recorded TIMESTAMP, writer VARCHAR, erased BOOLEAN, withheld BOOLEAN,
    source STRUCT(path VARCHAR, line BIGINT), edition BIGINT, corrects VARCHAR,
    authenticated BOOLEAN, needs_confirmation BOOLEAN,

    -- References to other events and tasks.
    parent VARCHAR, child VARCHAR, revision VARCHAR, parent_revision VARCHAR, call VARCHAR, within VARCHAR,
    result VARCHAR, event VARCHAR, sender VARCHAR, in_force MAP(VARCHAR, VARCHAR),

    -- task.started, task.spawned, task.described
    agent VARCHAR, role VARCHAR, runtime VARCHAR, model VARCHAR, source_id VARCHAR, conversation VARCHAR,
    forked_from VARCHAR, project VARCHAR, branch VARCHAR, "commit" VARCHAR, person VARCHAR, host VARCHAR,
    trace_id VARCHAR, span_id VARCHAR, instrumentation VARCHAR, title VARCHAR, permission_mode VARCHAR,
    via VARCHAR, background BOOLEAN, review BOOLEAN, basis VARCHAR, after_the_fact BOOLEAN,
    authority authority, effective authority, delegable authority,
    context STRUCT(
        choice VARCHAR, basis VARCHAR, conversation_copied BOOLEAN, files_shared BOOLEAN,
        credentials_inherited BOOLEAN, sensitive BOOLEAN, includes_proposed_answer BOOLEAN, documents VARCHAR[]
    ),
    definition STRUCT(description VARCHAR, instructions VARCHAR, model VARCHAR, path VARCHAR),
    purpose VARCHAR, acceptance VARCHAR, contract STRUCT(format VARCHAR, max_bytes BIGINT),
    restatement STRUCT(goal VARCHAR, superseded VARCHAR[], allowed_actions VARCHAR[]),

    -- task.revised, task.ended, task.rewound
    instructions VARCHAR, instructions_state VARCHAR, author VARCHAR, label VARCHAR, status VARCHAR, reason VARCHAR,
    cause VARCHAR, records_lost BOOLEAN,

    -- tool.called, tool.returned. `arguments` is JSON text. Outputs stay in the log.
    tool VARCHAR, effect VARCHAR, connector BOOLEAN, arguments VARCHAR, targets VARCHAR[],
    outcome VARCHAR, decided_by VARCHAR, error VARCHAR,

    -- usage.recorded
    cumulative BOOLEAN, input_tokens BIGINT, output_tokens BIGINT, cached_tokens BIGINT,
    cache_write_tokens BIGINT, cache_write_1h_tokens BIGINT,

    -- result.*
    text VARCHAR, complete BOOLEAN, delivery_tracked BOOLEAN,
    envelope STRUCT(
        assessment VARCHAR, findings VARCHAR[], evidence citation[], artifact_revision VARCHAR, checks VARCHAR[],
        open_questions VARCHAR[], revision VARCHAR
    ),
    verdict VARCHAR, as_partial BOOLEAN, checked citation[], artifact_revision VARCHAR,

    -- finding.*, source.changed, source.damaged, events.dropped. The last is the field `revisions`.
    finding VARCHAR, rule VARCHAR, change VARCHAR, affects_lateness BOOLEAN, count BIGINT, dropped_revisions BIGINT
);
