-- What the calls at $positions were made under: the revision of their own task, the parent's revision that
-- this one was sent under, and so on to the top. Where one is a mere "ok", those before it follow, back to
-- the last substantive one, which may be in the session that this one continues.
-- A null revision is unknown.
-- needs: forks, revision_chains, revisions, tasks, tool_calls
WITH RECURSIVE climb AS (
    SELECT position AS call, depth, chain.task, chain.revision
    FROM tool_calls AS calls
    JOIN revision_chains AS chain ON origin = calls.task AND origin_revision IS NOT DISTINCT FROM calls.revision
    WHERE position IN (SELECT unnest($positions::BIGINT[]))
),
stretches AS (
    -- `start` is the last substantive revision so far. It is null if there is none.
    SELECT
        task, revision,
        max(revision) FILTER (substantive(instructions)) OVER (PARTITION BY task ORDER BY revision) AS start
    FROM revisions
    WHERE task IN (SELECT task FROM climb UNION SELECT forked_from FROM tasks)
),
continued AS (
    SELECT call, depth, [task] AS sessions, task, revision FROM climb
    UNION ALL
    SELECT call, depth, sessions || [forks.original], forks.original, forks.revision
    FROM continued
    JOIN forks USING (task)
    LEFT JOIN stretches AS own ON own.task = continued.task AND own.revision = continued.revision
    WHERE own.start IS NULL
        -- An unknown revision may be a substantive one, unless the session has none.
        AND (own.revision IS NOT NULL OR continued.task NOT IN (SELECT task FROM stretches WHERE start IS NOT NULL))
        AND NOT list_contains(sessions, forks.original)
)
SELECT continued.call, continued.task, tasks.agent, said.position
FROM continued
JOIN tasks USING (task)
LEFT JOIN stretches USING (task, revision)
LEFT JOIN revisions AS said
    ON said.task = continued.task AND said.revision BETWEEN coalesce(stretches.start, 1) AND continued.revision
ORDER BY depth, len(sessions), said.revision DESC
