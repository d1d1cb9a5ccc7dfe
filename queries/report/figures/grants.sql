-- Tools granted by name, against the task's calls at any time. A pattern such as `mcp_*` names no tool.
WITH granted AS (
    SELECT DISTINCT task, unnest(coalesce(effective.tools, declared.tools)) AS tool FROM reported_tasks
)
SELECT unnest(
    figure('unused_grants', 'Grants of a tool that the task never called by that name', count_if(called.tool IS NULL), count(*))
)
FROM granted
LEFT JOIN (SELECT DISTINCT task, tool FROM tool_calls) AS called USING (task, tool)
WHERE NOT contains(granted.tool, '*')
