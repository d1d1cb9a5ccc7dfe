-- The values that the log has for each filter, to suggest when nothing matches.
SELECT
    list(DISTINCT runtime ORDER BY runtime) FILTER (runtime IS NOT NULL) AS runtime,
    list_sort(list_distinct(list(agent) || list(role))) AS agent,
    list(DISTINCT project ORDER BY project) FILTER (project IS NOT NULL) AS project,
    list(DISTINCT person ORDER BY person) FILTER (person IS NOT NULL) AS person
FROM tasks
