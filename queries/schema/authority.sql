-- What rules need to compare boundaries and contexts.

-- The recorder and `ledger append` have a field for every step of a delegation. A runtime's log has not,
-- so its silence proves nothing.
CREATE MACRO can_state_all(writer) AS split_part(writer, '@', 1) IN ('recorder', 'append');

-- In an authority's patterns, only `*` is special. LIKE would backtrack over several, in exponential time.
CREATE MACRO fits(tool, pattern) AS
    CASE
        WHEN NOT contains(pattern, '*') THEN tool = pattern
        WHEN NOT starts_with(tool, split_part(pattern, '*', 1)) OR NOT ends_with(tool, split_part(pattern, '*', -1)) THEN false
        WHEN strlen(replace(pattern, '*', '')) = strlen(pattern) - 1 THEN strlen(tool) >= strlen(pattern) - 1
        ELSE regexp_full_match(tool, '(?s)' || array_to_string([regexp_escape(part) FOR part IN string_split(pattern, '*')], '.*'))
    END;

-- Whether one of the patterns covers the tool. Null if there is no list.
CREATE MACRO covers(patterns, tool) AS len(list_filter(patterns, lambda candidate: fits(tool, candidate))) > 0;

-- Whether some name fits both. Between two patterns with `*`, only the beginnings and the ends can conflict.
CREATE MACRO patterns_overlap(a, b) AS
    fits(a, b) OR fits(b, a) OR (
        contains(a, '*') AND contains(b, '*')
        AND (starts_with(a, split_part(b, '*', 1)) OR starts_with(b, split_part(a, '*', 1)))
        AND (ends_with(a, split_part(b, '*', -1)) OR ends_with(b, split_part(a, '*', -1)))
    );

-- How an authority goes beyond the limits, in words. Null if it does not. Rules compare each entry of one
-- authority with each of another, and with each call, so they take such a one for unknown.
CREATE MACRO excess_of_authority(stated) AS
    CASE
        WHEN greatest(len(stated.tools), len(stated.denied_tools), len(stated.effects), cardinality(stated.permissions))
            > max_authority_entries()
            THEN format('a list of more than {:,} entries', max_authority_entries())
        ELSE coalesce(
            excess_of_paths(stated.read_paths, max_authority_entries()),
            excess_of_paths(stated.write_paths, max_authority_entries())
        )
    END;

CREATE MACRO is_oversized(stated) AS excess_of_authority(stated) IS NOT NULL;

CREATE MACRO unless_oversized(stated) AS if(is_oversized(stated), NULL, stated);

-- An authority, with the ceiling's limits wherever it states none of its own, like `within` in events/ceilings.py.
CREATE MACRO held_within(own, ceiling) AS
    if(own IS NULL OR ceiling IS NULL, coalesce(own, ceiling), {
        tools: coalesce(own.tools, ceiling.tools),
        denied_tools: nullif(list_distinct(list_concat(ceiling.denied_tools, own.denied_tools)), []),
        permissions: map_concat(ceiling.permissions, own.permissions),
        effects: coalesce(own.effects, ceiling.effects),
        connectors: coalesce(own.connectors, ceiling.connectors),
        read_paths: coalesce(own.read_paths, ceiling.read_paths),
        write_paths: coalesce(own.write_paths, ceiling.write_paths),
        label: own.label,
        basis: own.basis
    }::authority);

-- Whether a child got its parent's conversation, whatever the choice was called. Null if that is unknown.
CREATE MACRO inherits_history(context) AS
    coalesce(context.conversation_copied, nullif(context.choice, 'unknown') = 'inherited');
