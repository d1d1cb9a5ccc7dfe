-- The read model's tables, in SQLite. Times are in microseconds since 1970.
-- Each row belongs to the family of one top task, and is deleted with it.

CREATE TABLE state (
    seen INTEGER,  -- Each family has taken in the entries before this position.
    size INTEGER, leaf TEXT,  -- The longest log that any row was made from, and its last entry's hash.
    policy TEXT, chain_terms TEXT, terms TEXT
);
INSERT INTO state (seen, size, leaf) VALUES (0, 0, '');

-- `stamp` is a hash of how many entries each member had. It is null if the family has lost a member to another.
CREATE TABLE families (top TEXT PRIMARY KEY, stamp TEXT, audited INTEGER NOT NULL CHECK (audited IN (0, 1))) WITHOUT ROWID;

-- The chains.

-- The blobs are zstd frames: a task's part of a trace in JSON, and the texts of its calls.
CREATE TABLE parts (task TEXT PRIMARY KEY, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, outline BLOB, work BLOB);
CREATE TABLE passages (task TEXT PRIMARY KEY, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, texts BLOB, places BLOB);
-- All texts of a family, or none before it is searched. A long task has several pieces.
CREATE TABLE search_texts (task TEXT, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, piece INTEGER, texts BLOB, places BLOB);

CREATE TABLE tasks (
    task TEXT PRIMARY KEY, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE,
    parent TEXT, agent TEXT, role TEXT, runtime TEXT, source_id TEXT, status TEXT, project TEXT, person TEXT,
    started_at INTEGER, recorded_at INTEGER, active_from INTEGER, active_at INTEGER, forked_from TEXT,
    revisions INTEGER, withdrawn_revisions INTEGER,
    results INTEGER, late_results INTEGER, maybe_late_results INTEGER, unreconciled INTEGER, unplaced_writes INTEGER,
    title TEXT, purpose TEXT, instructions_state TEXT, instructions TEXT
);

-- The results that need a verdict, each with the position of the revision because of which it does.
CREATE TABLE waiting (position INTEGER, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, task TEXT, delivered INTEGER, change INTEGER);

CREATE TABLE coverage (
    task TEXT, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE,
    source TEXT, host TEXT, events INTEGER, oldest INTEGER, newest INTEGER, changed INTEGER
);
CREATE TABLE moments (task TEXT, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, time INTEGER, kind TEXT);
CREATE TABLE span_gaps (task TEXT, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, missing TEXT, remedy TEXT);
CREATE TABLE unknown_kinds (task TEXT, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, kind TEXT, entries INTEGER);
CREATE TABLE acknowledgements (
    task TEXT, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE,
    finding TEXT, rule TEXT, position INTEGER, kind TEXT, stands INTEGER
);

-- The events of other families that this one names. Rules follow such a reference.
CREATE TABLE mentions (top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, event TEXT);

-- The findings. `call` is set for concurrent-writes, whose cases are replaced call by call.

CREATE TABLE findings (
    task TEXT, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, call INTEGER,
    rule TEXT, finding TEXT, entries TEXT, cause INTEGER, detail TEXT, time INTEGER
);
CREATE TABLE tallies (
    task TEXT, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, call INTEGER,
    rule TEXT, checked INTEGER, not_checkable INTEGER
);
CREATE TABLE doubtful (task TEXT, top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, position INTEGER);
CREATE TABLE citations (top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, digest TEXT, state TEXT);

-- The rows of facts/writes.sql in JSON, and the files whose writes must be compared again.
CREATE TABLE writes (top TEXT NOT NULL REFERENCES families ON DELETE CASCADE, call INTEGER, file TEXT, fact TEXT);
CREATE TABLE changed_files (file TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TRIGGER write_added AFTER INSERT ON writes BEGIN
    INSERT OR IGNORE INTO changed_files VALUES (NEW.file);
END;
CREATE TRIGGER write_removed AFTER DELETE ON writes BEGIN
    INSERT OR IGNORE INTO changed_files VALUES (OLD.file);
    DELETE FROM findings WHERE call = OLD.call;
    DELETE FROM tallies WHERE call = OLD.call;
END;

CREATE INDEX parts_by_top ON parts (top);
CREATE INDEX passages_by_top ON passages (top);
CREATE INDEX search_texts_by_top ON search_texts (top);
CREATE INDEX search_texts_by_task ON search_texts (task);
CREATE INDEX tasks_by_top ON tasks (top);
CREATE INDEX waiting_by_top ON waiting (top);
CREATE INDEX coverage_by_top ON coverage (top, task);
CREATE INDEX moments_by_top ON moments (top);
CREATE INDEX span_gaps_by_top ON span_gaps (top);
CREATE INDEX unknown_kinds_by_top ON unknown_kinds (top);
CREATE INDEX acknowledgements_by_top ON acknowledgements (top);
CREATE INDEX mentions_by_top ON mentions (top);
CREATE INDEX findings_by_top ON findings (top, task);
CREATE INDEX tallies_by_top ON tallies (top);
CREATE INDEX doubtful_by_top ON doubtful (top);
CREATE INDEX citations_by_top ON citations (top);
CREATE INDEX writes_by_top ON writes (top);
CREATE INDEX tasks_by_parent ON tasks (parent);
CREATE INDEX acknowledgements_by_finding ON acknowledgements (finding);
CREATE INDEX findings_by_id ON findings (finding);
CREATE INDEX findings_by_call ON findings (call) WHERE call IS NOT NULL;
CREATE INDEX tallies_by_call ON tallies (call) WHERE call IS NOT NULL;
CREATE INDEX writes_by_call ON writes (call);
CREATE INDEX writes_by_file ON writes (file);
