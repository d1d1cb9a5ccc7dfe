-- One row for each entry: the fields of its event, under the names that `ledger schema` gives them.
-- A column is null where the event's kind has no such field, the source did not say, or it was erased.
-- Times are in UTC.
CREATE TYPE authority AS STRUCT(
    tools VARCHAR[], denied_tools VARCHAR[], permissions MAP(VARCHAR, VARCHAR), effects VARCHAR[],
    connectors BOOLEAN, read_paths VARCHAR[], write_paths VARCHAR[], label VARCHAR, basis VARCHAR
);

CREATE TABLE events (
    position BIGINT, id VARCHAR, kind VARCHAR, task VARCHAR, number BIGINT, "order" BIGINT[],
    time TIMESTAMP, recorded TIMESTAMP, writer VARCHAR, erased BOOLEAN,

    -- References to other events and tasks.
    parent VARCHAR, child VARCHAR, revision VARCHAR, parent_revision VARCHAR, call VARCHAR, within VARCHAR,
    result VARCHAR, event VARCHAR, in_force MAP(VARCHAR, VARCHAR),

    -- task.started, task.spawned, task.described
    agent VARCHAR, role VARCHAR, runtime VARCHAR, model VARCHAR, source_id VARCHAR, conversation VARCHAR,
    forked_from VARCHAR, project VARCHAR, branch VARCHAR, "commit" VARCHAR, person VARCHAR, host VARCHAR,
    via VARCHAR, background BOOLEAN, review BOOLEAN, basis VARCHAR, after_the_fact BOOLEAN,
    authority authority, effective authority, delegable authority,
    context STRUCT(
        choice VARCHAR, basis VARCHAR, conversation_copied BOOLEAN, files_shared BOOLEAN,
        credentials_inherited BOOLEAN, sensitive BOOLEAN, includes_proposed_answer BOOLEAN, documents VARCHAR[]
    ),
    definition STRUCT(description VARCHAR, instructions VARCHAR, model VARCHAR, path VARCHAR),

    -- task.revised, task.ended, task.rewound
    instructions VARCHAR, instructions_state VARCHAR, author VARCHAR, label VARCHAR, status VARCHAR,
    records_lost BOOLEAN,

    -- tool.called, tool.returned
    tool VARCHAR, effect VARCHAR, connector BOOLEAN, outcome VARCHAR, decided_by VARCHAR,

    -- result.*
    complete BOOLEAN, delivery_tracked BOOLEAN, verdict VARCHAR, as_partial BOOLEAN
);
