-- Each revision of another task that an event names in its `in_force`.
-- As rows, since a join on the map would copy all of it to each link of a chain.
-- needs: revisions
SELECT named.position, revisions.task, revisions.revision
FROM (SELECT position, unnest(map_entries(in_force), recursive := true) FROM events WHERE in_force IS NOT NULL) AS named
JOIN revisions ON revisions.task = named.key AND revisions.id = named.value
