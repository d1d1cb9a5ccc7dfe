-- The values in calls' arguments that hold a text, in any case. They are compared as the tool got them,
-- without JSON's escapes.
CREATE OR REPLACE MACRO argument_texts(wanted) AS TABLE
WITH candidates AS MATERIALIZED (
    -- A cheap filter on the raw JSON, so that few arguments are parsed.
    SELECT position, arguments
    FROM events
    WHERE contains(upper(arguments), upper((to_json(wanted)::VARCHAR)[2:-2]))
)
SELECT candidates.position, node.id AS place, node.atom ->> '$' AS text
FROM candidates, json_tree(candidates.arguments) AS node
WHERE contains(upper(node.atom ->> '$'), upper(wanted));
