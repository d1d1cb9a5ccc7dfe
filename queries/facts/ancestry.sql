-- Each task's place below its top task, the limits that it inherits, and the ceiling on what it may hand on.
-- needs: spawns, tasks, timeline
WITH RECURSIVE statements AS (
    SELECT
        coalesce(child, task) AS task,
        bool_or(can_state_all(writer) AND kind != 'task.described') AS recorded,
        bool_or(erased) AS erased,
        bool_or(is_oversized(authority) OR is_oversized(effective) OR is_oversized(delegable)) AS oversized,
        -- A runtime may not date its ceilings, so with several it is unknown which a child was spawned under.
        if(count(delegable) > 0, count(DISTINCT delegable), count(DISTINCT authority)) > 1 AS changed
    FROM timeline
    WHERE kind IN ('task.started', 'task.spawned', 'task.described')
    GROUP BY ALL
),
own AS (
    SELECT
        task, tasks.parent, background,
        coalesce(recorded, false) AS recorded,
        coalesce(statements.erased, false) AS erased,
        -- Paths are erased with the payload, and then look unstated. Below the depth limit, what is inherited is lost.
        statements.erased IS TRUE OR oversized IS TRUE OR cut_from IS NOT NULL AS incomplete,
        coalesce(changed, false) AS changed,
        -- Only in the recorder may a task hand on what it may use. Tools offered to a model are no ceiling.
        unless_oversized(coalesce(delegable, if(recorded, declared, NULL))) AS stated,
        coalesce(delegable_position, if(recorded, declared_position, NULL)) AS stated_position
    FROM tasks
    LEFT JOIN statements USING (task)
    LEFT JOIN spawns ON spawns.child = task
),
descent AS (
    SELECT
        task, task AS top, []::VARCHAR[] AS ancestors,
        []::VARCHAR[] AS waiting,  -- The ancestors that are blocked while it runs.
        recorded, erased,
        NULL::authority AS inherited,
        NULL::BIGINT AS inherited_position,
        incomplete AS limits_missing,
        if(changed, NULL, stated) AS ceiling,
        stated_position AS ceiling_position,
        incomplete OR changed AS ceiling_incomplete
    FROM own
    WHERE parent IS NULL
    UNION ALL
    SELECT
        own.task, above.top, above.ancestors || [above.task],
        if(NOT own.background, above.waiting || [above.task], []),
        own.recorded, own.erased,
        -- Denials add up from level to level, and so may outgrow the limit.
        if(own.recorded, unless_oversized(above.ceiling), NULL) AS handed_down,
        if(own.recorded, above.ceiling_position, NULL) AS handed_down_position,
        own.incomplete OR (own.recorded AND (above.ceiling_incomplete OR is_oversized(above.ceiling))) AS missing,
        if(own.changed, NULL, held_within(own.stated, handed_down)),
        coalesce(own.stated_position, handed_down_position),
        missing OR own.changed
    FROM own
    JOIN descent AS above ON above.task = own.parent
)
FROM descent
