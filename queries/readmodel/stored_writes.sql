-- Stored writes as the tables that concurrent-writes and the queries of audit/ read.
CREATE TABLE writes AS
SELECT unnest(from_json(unnest, '{
    "task": "VARCHAR", "position": "BIGINT", "time": "TIMESTAMP", "took_effect": "BOOLEAN", "path": "VARCHAR",
    "file": "VARCHAR", "agent": "VARCHAR", "host": "VARCHAR", "files_shared": "BOOLEAN", "top": "VARCHAR",
    "ancestors": ["VARCHAR"], "waiting": ["VARCHAR"], "began": "TIMESTAMP", "last_seen": "TIMESTAMP",
    "ended": "BOOLEAN", "inferred": "BOOLEAN", "id": "VARCHAR", "recorded": "TIMESTAMP", "updated_at": "TIMESTAMP"
}'))
FROM unnest(string_split(getvariable('facts'), chr(10)));

INSERT INTO events BY NAME SELECT DISTINCT position, id, task, time, recorded FROM writes;
CREATE VIEW timeline AS FROM events;
CREATE VIEW tasks AS SELECT DISTINCT task, updated_at FROM writes;
CREATE TABLE scope (since TIMESTAMP, until TIMESTAMP);
