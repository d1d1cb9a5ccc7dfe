-- The values in calls' arguments that hold a text, in any case. They are compared as the tool got them,
-- without JSON's escapes.
CREATE OR REPLACE MACRO argument_texts(wanted) AS TABLE
WITH candidates AS MATERIALIZED (
    -- A cheap filter on the raw JSON, so that few arguments are parsed.
    SELECT position, arguments
    FROM events
    WHERE contains(upper(arguments), upper((to_json(wanted)::VARCHAR)[2:-2]))
)
SELECT position, place, text
FROM (
    SELECT position, generate_subscripts(atoms, 1) AS place, unnest(atoms) AS text
    FROM (
        -- Strings, keys and bare values. `json_tree` would give each the whole path to it, in quadratic space.
        SELECT
            position,
            regexp_extract_all(arguments, '"(?:[^"\\]|\\.)*":?|[^"\[\]{},]+')
                .list_filter(lambda token: NOT ends_with(token, ':'))
                .list_transform(lambda token: token::JSON ->> '$') AS atoms
        FROM candidates
    )
)
WHERE contains(upper(text), upper(wanted));
