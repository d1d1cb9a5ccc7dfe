-- What the command lines of tool calls would do, filled by chain/shell_tables.py. All of it is inferred from their text:
-- join `tool_calls` on `position` to learn whether the call was denied or failed.
--
-- Folders and paths begin with `/` or `~`, or are relative to where the call started. The log does not say where that
-- was unless the call's arguments do; `normal_path(target, project)` takes it to be the project.

-- One row for each call that executes. One that is not `understood` may have done more than the other tables say: its
-- line was erased, is in another language, has a syntax error, or takes a program's name from a variable.
CREATE OR REPLACE TABLE shell_calls (position BIGINT, understood BOOLEAN);

-- One row for each simple command, without its wrappers. `place` numbers those of a call from 0. `subcommand` is git's,
-- and `arguments` are then those after it. A value that is unknown stands as written, as `$NAME`; such a `folder` is null.
CREATE OR REPLACE TABLE shell_commands (
    position BIGINT, place BIGINT, program VARCHAR, subcommand VARCHAR, arguments VARCHAR[], folder VARCHAR
);

-- One row for each file or folder that a command changes. `action` is write, append, edit, copy, move or remove.
-- `source` is what was copied or moved, and `text` what a here-document or `echo` wrote. Each is null if unknown.
CREATE OR REPLACE TABLE shell_writes (
    position BIGINT, place BIGINT, target VARCHAR, action VARCHAR, source VARCHAR, text VARCHAR
);
