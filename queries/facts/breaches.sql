-- Each call against each boundary that held at the time. `outside` is null where the log cannot tell.
-- needs: ancestry, boundaries, bounded_calls, tasks
WITH other_names AS (
    -- The further names under which an authority can grant each tool that was called.
    SELECT runtime, tool, list(regexp_replace(tool, tool_pattern, alias)) AS aliases
    FROM (SELECT DISTINCT runtime, tool FROM bounded_calls JOIN tasks USING (task))
    JOIN tool_aliases USING (runtime)
    WHERE regexp_matches(tool, tool_pattern)
    GROUP BY runtime, tool
),
governed AS (
    SELECT
        calls.*,
        list_prepend(calls.tool, aliases) AS names,
        unnest(['declared', 'effective']) AS nature,
        unnest([calls.declared_position, calls.effective_position]) AS boundary
    FROM bounded_calls AS calls
    JOIN tasks USING (task)
    LEFT JOIN other_names USING (runtime, tool)
    ANTI JOIN (FROM runtime_tools WHERE unrestricted) AS free ON free.runtime = tasks.runtime AND free.tool = calls.tool
),
compared AS (
    SELECT
        governed.*, writer,
        list_filter(map_keys(permissions), lambda name: permissions[name] = 'never') AS never,
        (
            NOT list_bool_or(list_transform(names, lambda name: covers(tools, name)))
            OR covers(denied_tools, tool)
            OR coalesce(permissions[tool] = 'never', covers(never, tool))
        ) IS TRUE AS by_tool,
        effects IS NOT NULL AND NOT list_contains(effects, nullif(effect, 'unknown')) AS by_effect,
        connectors IS FALSE AND connector AS by_connector,
        CASE effect WHEN 'read' THEN read_paths WHEN 'write' THEN write_paths END AS folders,
        list_transform(paths, lambda target: is_below_any(target, folders)) AS inside,
        CASE
            WHEN limits_missing THEN NULL
            -- What a command read, wrote or reached is not in the log.
            WHEN effect IN ('execute', 'unknown')
                AND (coalesce(read_paths, write_paths) IS NOT NULL OR NOT list_has_all(effects, ['write', 'network']))
                THEN NULL
            WHEN folders IS NULL THEN false
            WHEN list_contains(inside, false) OR (effect = 'write' AND folders = []) THEN true
            WHEN list_count(inside) = len(paths) THEN false
        END AS by_reach,
        -- A boundary with only a label has no limits to check.
        coalesce(tools, denied_tools, effects, read_paths, write_paths) IS NOT NULL
            OR cardinality(permissions) > 0 OR NOT connectors AS limits_something
    FROM governed
    LEFT JOIN boundaries
        ON boundaries.task = governed.task AND boundaries.nature = governed.nature AND boundaries.position = boundary
    LEFT JOIN ancestry ON ancestry.task = governed.task
)
SELECT
    task, position, nature, boundary, writer,
    coalesce(limits_something, false) AS limited,
    if(limited, by_tool OR by_effect OR by_connector OR by_reach, NULL) AS outside,
    CASE
        WHEN outside IS NOT TRUE THEN NULL
        WHEN by_tool THEN 'does not grant that tool'
        WHEN by_effect THEN format('does not allow the effect "{}"', effect)
        WHEN by_connector THEN 'allows no connectors'
        WHEN folders = [] THEN format('lets it {} no file', effect)
        ELSE format('does not let it {} {}', effect, quoted(paths[list_position(inside, false)]))
    END AS objection
FROM compared
