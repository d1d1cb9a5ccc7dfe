-- The policy, as rules see it.

-- A message as config/chatter.py normalises it. Null if nothing is left.
CREATE MACRO normalised_message(message) AS
    nullif(regexp_replace(lower(nfc_normalize(message)), getvariable('chatter_ignored'), '', 'g'), '');

-- Whether a message may change the work, unlike "ok" or "is it done yet?". One that cannot be read may.
CREATE MACRO substantive(instructions) AS NOT coalesce(
    CASE
        WHEN getvariable('own_continuations') THEN regexp_full_match(lower(instructions), getvariable('continuation'))
        -- nfc_normalize would drop all that follows a NUL.
        WHEN length(instructions) <= getvariable('chatter_max_characters') AND NOT contains(instructions, chr(0))
            THEN regexp_replace(normalised_message(instructions), getvariable('continuation'), '', 'g') = ''
    END,
    false
);

-- Only the last statement can take parameters.
CREATE TABLE limits AS
SELECT
    $subagents::BIGINT AS subagents,
    $concurrent_subagents::BIGINT AS concurrent_subagents,
    $depth::BIGINT AS depth,
    $result_bytes::BIGINT AS result_bytes,
    $evidence_stores::VARCHAR[] AS evidence_stores;
