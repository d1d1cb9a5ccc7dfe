-- In place of facts/suspects.sql: the instruction at $position, and the one at $end that took its place.
SELECT position, task, revision, time FROM revisions WHERE position IN ($position::BIGINT, $end::BIGINT)
