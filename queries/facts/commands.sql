-- The command line of each call that executes, where its arguments have one in a known place.
-- needs: timeline
WITH stated AS (
    SELECT
        position,
        try(coalesce(list_any_value(json_extract(arguments, command_arguments())), arguments::JSON)) AS given
    FROM timeline
    WHERE kind = 'tool.called' AND effect_of(tool, effect) = 'execute'
)
SELECT
    position,
    CASE json_type(given)
        WHEN 'VARCHAR' THEN given ->> '$'
        WHEN 'ARRAY' THEN regexp_replace(array_to_string(given ->> '$[*]', ' '), '^(\S*/)?(ba|z)?sh -l?c ', '')
    END AS command
FROM stated
WHERE command IS NOT NULL
