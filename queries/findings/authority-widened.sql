-- severity: high
-- meaning: A child was given tools, permissions, effects, connectors or paths beyond what its parent may hand on.
-- advice: Narrow the child's authority, or state the parent's `delegable` if it is meant to hand this on.
-- details: Vibe clamps a child to the parent's ceiling, so a Vibe agent file that asks for more gives no finding.
-- unchecked: The parent's ceiling is unknown, as in all coding agents but Vibe, or it changed; one side names only
--   tools and the other only effects.
WITH grants AS (
    -- What the child may use, and what it may hand on in turn.
    SELECT
        spawns.child, spawns.position, can_state_all(spawns.writer) AS recorded,
        tasks.runtime, runtimes.clamps_children AS clamped,
        unnest([
            unless_oversized(stated)
            FOR stated IN [if(clamped, coalesce(tasks.declared, tasks.effective), tasks.declared), tasks.delegable]
        ]) AS given,
        above.ceiling, above.ceiling_position, parent.project,
        above.ceiling_incomplete OR own.limits_missing OR spawns.erased AS incomplete
    FROM spawns
    JOIN tasks ON tasks.task = spawns.child
    JOIN projects AS parent ON parent.task = spawns.parent
    LEFT JOIN runtimes ON runtimes.runtime = tasks.runtime
    LEFT JOIN ancestry AS own ON own.task = spawns.child
    LEFT JOIN ancestry AS above ON above.task = spawns.parent
),
-- These follow `beyond` in events/ceilings.py, so that the audit and the recorder agree.
tools AS (
    SELECT child, 'the tool ' || tool AS excess
    FROM (
        SELECT *, unnest(given.tools) AS tool
        FROM (
            SELECT *, list_filter(ceiling.denied_tools, lambda denied: covers(given.denied_tools, denied) IS NOT TRUE) AS lifted
            FROM grants
        )
    )
    ANTI JOIN (FROM runtime_tools WHERE retired) USING (runtime, tool)
    WHERE covers(given.denied_tools, tool) IS NOT TRUE
        AND (
            NOT covers(ceiling.tools, tool)
            OR len(list_filter(lifted, lambda denied: patterns_overlap(tool, denied))) > 0
        )
),
permissions AS (
    SELECT child, format('the permission "{}" for {}', asked.value, asked.key) AS excess
    FROM (SELECT *, ['never', 'ask', 'always'] AS scale FROM grants WHERE clamped IS NOT TRUE),
        unnest(map_entries(given.permissions)) AS ours(asked),
        unnest(map_entries(ceiling.permissions)) AS theirs(allowed)
    WHERE list_position(scale, asked.value) > list_position(scale, allowed.value)
        AND patterns_overlap(asked.key, allowed.key)
        -- An entry for a tool's own name overrules a pattern, on either side.
        AND (asked.key = allowed.key OR (
            (contains(asked.key, '*') OR ceiling.permissions[asked.key] IS NULL)
            AND (contains(allowed.key, '*') OR given.permissions[allowed.key] IS NULL)
        ))
),
actions AS (
    SELECT child, format('the effect "{}"', effect) AS excess
    FROM (SELECT *, unnest(given.effects) AS effect FROM grants)
    WHERE NOT list_contains(ceiling.effects, effect)
    UNION ALL
    SELECT child, 'connectors' FROM grants WHERE given.connectors AND NOT ceiling.connectors
),
given_paths AS MATERIALIZED (
    SELECT
        child, access, unnest(paths) AS path, unnest(normal_paths(paths, project)) AS place,
        normal_paths(roots, project) AS folders, NOT is_overlong(project) AS is_known
    FROM (
        SELECT child, project, incomplete, 'read' AS access, given.read_paths AS paths, ceiling.read_paths AS roots
        FROM grants
        UNION ALL
        SELECT child, project, incomplete, 'write', given.write_paths, ceiling.write_paths FROM grants
    )
    WHERE roots IS NOT NULL AND NOT incomplete
),
paths AS (
    SELECT child, format('{} access to {}', access, quoted(path)) AS excess
    FROM given_paths
    -- A grant of `~` or `/etc` under a ceiling of `src` is wider, wherever the task happens to run.
    WHERE is_below_any(place, folders) IS NOT TRUE AND is_known
),
incomparable AS (
    SELECT child FROM given_paths WHERE NOT is_known
    UNION ALL
    -- The log does not say which effects a tool has.
    SELECT child
    FROM grants
    WHERE (len(given.tools) > 0 AND ceiling.effects IS NOT NULL AND coalesce(given.effects, ceiling.tools) IS NULL)
        OR (len(given.effects) > 0 AND ceiling.tools IS NOT NULL AND coalesce(given.tools, ceiling.effects) IS NULL)
),
excesses AS (
    SELECT child, list(DISTINCT excess ORDER BY excess) AS items
    FROM (FROM tools UNION ALL FROM permissions UNION ALL FROM actions UNION ALL FROM paths)
    GROUP BY child
)
SELECT
    child AS task,
    CASE
        -- A clamping runtime's ceiling is read at the import, and may have been wider at the spawn.
        WHEN items IS NOT NULL THEN if(clamped, NULL, true)
        WHEN child IN (FROM incomparable) THEN NULL
        WHEN ceiling IS NOT NULL AND NOT incomplete AND (recorded OR clamped) THEN false
    END AS violated,
    [position, ceiling_position] AS entries,
    format('It was given {}, which its parent may not hand on.', listed(items)) AS detail
FROM (SELECT DISTINCT * EXCLUDE (given) FROM grants)
LEFT JOIN excesses USING (child)
