-- What is known of each runtime, filled from src/ledger/sources/runtimes/, where the fields are described.
-- A runtime that is not known there has no rows.
CREATE TABLE runtimes (
    runtime VARCHAR, clamps_children BOOLEAN, unchecked_modes VARCHAR[],
    depth BIGINT, subagents BIGINT, concurrent_subagents BIGINT
);

CREATE TABLE runtime_tools (runtime VARCHAR, tool VARCHAR, effect VARCHAR, unrestricted BOOLEAN, retired BOOLEAN);

CREATE TABLE tool_aliases (runtime VARCHAR, tool_pattern VARCHAR, alias VARCHAR);
