-- description: Tools granted against tools used, by agent, in numbers of tasks. A grant is the effective list
--   of tools, else the declared one. Unknown counts the uses by tasks that have no such list.
-- unused: false; keep only tools that were granted and never used
WITH members AS (
    SELECT
        task, coalesce(role, agent) AS agent, since, until, active,
        -- A list over the limit counts as none.
        greatest(len(effective.tools), len(declared.tools), len(effective.denied_tools), len(declared.denied_tools))
            > max_authority_entries() AS oversized,
        if(oversized, NULL, coalesce(effective.tools, declared.tools)) AS listed,
        if(oversized, [], coalesce(effective.denied_tools, []) || coalesce(declared.denied_tools, [])) AS withheld
    FROM tasks JOIN scope USING (task)
    WHERE active
),
grants AS (
    SELECT DISTINCT task, tool
    FROM members, unnest(listed) AS each_one(tool)
    WHERE NOT contains(tool, '*') AND NOT list_contains(withheld, tool)
),
uses AS (
    SELECT DISTINCT task, tool
    FROM tool_calls JOIN members USING (task)
    WHERE outcome IS DISTINCT FROM 'denied' AND counts_in_period(time, since, until, active)
),
pairs AS (
    SELECT
        agent,
        tool,
        uses.task IS NOT NULL AS was_used,
        CASE
            WHEN [tool GLOB pattern FOR pattern IN withheld].list_bool_or() THEN false
            WHEN listed IS NOT NULL THEN [tool GLOB pattern FOR pattern IN listed].list_contains(true)
        END AS was_granted
    FROM grants FULL JOIN uses USING (task, tool) JOIN members USING (task)
)
SELECT
    agent,
    tool,
    count(*) FILTER (was_granted) AS granted,
    count(*) FILTER (was_used) AS used,
    count(*) FILTER (was_used AND NOT was_granted) AS ungranted,
    count(*) FILTER (was_granted IS NULL) AS unknown
FROM pairs
GROUP BY ALL
HAVING NOT $unused::BOOLEAN OR granted > 0 AND used = 0
ORDER BY agent, used DESC, tool
