-- What rules need to compare boundaries and contexts.

-- The recorder and `ledger append` have a field for every step of a delegation. A runtime's log has not,
-- so its silence proves nothing.
CREATE MACRO can_state_all(writer) AS split_part(writer, '@', 1) IN ('recorder', 'append');

-- In an authority's patterns, only `*` is special.
CREATE MACRO fits(tool, pattern) AS
    tool LIKE regexp_replace(pattern, '[%_\\]', '\\\0', 'g').replace('*', '%') ESCAPE '\';

-- Whether one of the patterns covers the tool. Null if there is no list.
CREATE MACRO covers(patterns, tool) AS len(list_filter(patterns, lambda candidate: fits(tool, candidate))) > 0;

-- Whether some name fits both. Between two patterns with `*`, only the beginnings and the ends can conflict.
CREATE MACRO patterns_overlap(a, b) AS
    fits(a, b) OR fits(b, a) OR (
        contains(a, '*') AND contains(b, '*')
        AND (starts_with(a, split_part(b, '*', 1)) OR starts_with(b, split_part(a, '*', 1)))
        AND (ends_with(a, split_part(b, '*', -1)) OR ends_with(b, split_part(a, '*', -1)))
    );

-- An authority, with the ceiling's limits wherever it states none of its own, like `within` in events/ceilings.py.
CREATE MACRO held_within(own, ceiling) AS
    if(own IS NULL OR ceiling IS NULL, coalesce(own, ceiling), {
        tools: coalesce(own.tools, ceiling.tools),
        denied_tools: nullif(list_concat(ceiling.denied_tools, own.denied_tools), []),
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
