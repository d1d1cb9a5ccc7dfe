-- severity: high
-- meaning: A task delegated deeper than the policy allows, or with a tool that its declared authority excludes.
-- advice: Take the delegating tool away from the agent, or raise the limit.
-- details: The limit is `limits.depth`: by default 1 in Vibe, and unlimited elsewhere.
-- unchecked: The depth, while the top task's record is missing.
WITH delegations AS (
    SELECT
        child.parent, coalesce(spawns.position, child.position) AS position, child.agent,
        len(ancestry.ancestors) AS level,
        coalesce(limits.depth, runtimes.depth) AS deepest,
        -- A task whose start is missing may have ancestors of its own.
        CASE WHEN level > deepest THEN true WHEN deepest IS NULL OR top.position IS NOT NULL THEN false END AS too_deep,
        calls.position AS call_position, calls.tool,
        breaches.position IS NOT NULL AND breaches.outside AS barred
    FROM tasks AS child
    CROSS JOIN limits
    LEFT JOIN runtimes USING (runtime)
    LEFT JOIN ancestry USING (task)
    LEFT JOIN tasks AS top ON top.task = ancestry.top
    LEFT JOIN spawns ON spawns.child = child.task
    LEFT JOIN bounded_calls AS calls ON calls.id = spawns.call AND calls.task = spawns.parent
    -- Only a call is held to the authority: in the recorder, spawning needs no effect of its own.
    LEFT JOIN (FROM breaches WHERE nature = 'declared' AND limited) AS breaches ON breaches.position = calls.position
    WHERE child.parent IS NOT NULL AND (deepest IS NOT NULL OR breaches.position IS NOT NULL)
)
SELECT
    parent AS task,
    too_deep OR barred AS violated,
    [position] AS entries,
    if(barred, call_position, NULL) AS cause,
    format(
        'It delegated to {} {}.',
        coalesce(agent, 'a child'),
        if(
            too_deep,
            format('at depth {}, where the limit is {}', level, deepest),
            format('with {}, which its authority excludes', tool)
        )
    ) AS detail
FROM delegations
