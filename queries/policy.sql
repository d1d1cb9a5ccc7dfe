-- The policy, as rules see it.

-- Whether a message may change the work, unlike "ok". One that cannot be read may.
CREATE MACRO substantive(instructions) AS
    NOT coalesce(regexp_full_match(lower(instructions), getvariable('continuation')), false);

-- Only the last statement can take parameters.
CREATE TABLE limits AS
SELECT
    $subagents::BIGINT AS subagents,
    $concurrent_subagents::BIGINT AS concurrent_subagents,
    $depth::BIGINT AS depth,
    $result_bytes::BIGINT AS result_bytes,
    $evidence_stores::VARCHAR[] AS evidence_stores;
