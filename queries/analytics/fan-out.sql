-- description: For each task that delegated: its children, all tasks below it, and how many levels deep they go.
-- min_children: 1; leave out tasks with fewer
WITH RECURSIVE below AS (
    SELECT parent AS ancestor, task AS descendant, 1 AS level
    FROM tasks
    WHERE parent IN (SELECT task FROM scope WHERE active)
    UNION ALL
    SELECT ancestor, task, level + 1 FROM below JOIN tasks ON parent = descendant
)
SELECT task, agent, count(*) FILTER (level = 1) AS children, count(*) AS descendants, max(level) AS depth
FROM below JOIN tasks ON task = ancestor
GROUP BY ALL
HAVING children >= $min_children::BIGINT
ORDER BY descendants DESC, depth DESC, task
