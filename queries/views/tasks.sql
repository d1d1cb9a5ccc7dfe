-- One row for each task that any event mentions, with the best-founded statement of each fact.
-- needs: event_order, spawns, timeline, unconfirmed
WITH RECURSIVE statements AS (
    SELECT
        coalesce(child, task) AS subject,
        events.*,
        -- A child's own record comes after what its parent said of it.
        if(kind = 'task.spawned', 0, step) AS step
    -- Not from `timeline`, whose every reader would then carry these wide columns.
    FROM events JOIN event_order USING (position)
    WHERE kind IN ('task.started', 'task.spawned', 'task.described')
),
ranked AS (
    SELECT
        *,
        precedence(after_the_fact, basis, step) AS general,
        -- A runtime's system prompt only stands in for a definition, so even a file that was read later outranks it.
        precedence(after_the_fact OR basis = 'inferred', basis, step) AS of_instructions,
        precedence(after_the_fact, context.basis, step) AS of_context,
        precedence(after_the_fact, authority.basis, step) AS of_declared,
        precedence(after_the_fact, effective.basis, step) AS of_effective,
        precedence(after_the_fact, delegable.basis, step) AS of_delegable
    FROM statements
),
facts AS (
    -- arg_max passes over statements that leave the fact out. A FILTER would copy all of these columns each time.
    SELECT
        subject AS task,
        arg_max(if(kind = 'task.spawned', task, parent), general) AS parent,
        arg_max(COLUMNS([
            'agent', 'role', 'runtime', 'model', 'source_id', 'conversation', 'forked_from',
            'project', 'branch', 'commit', 'person', 'host', 'title'
        ]), general),
        {
            description: arg_max(definition.description, general),
            instructions: arg_max(definition.instructions, of_instructions),
            model: arg_max(definition.model, general),
            path: arg_max(definition.path, general)
        } AS definition,
        coalesce(
            arg_max(after_the_fact, if(definition.description IS NULL, NULL, general))
            OR arg_max(after_the_fact, if(definition.instructions IS NULL, NULL, of_instructions)),
            false
        ) AS definition_after_the_fact,
        arg_max(context, of_context) AS context,
        arg_max(authority, of_declared) AS declared,
        arg_max(effective, of_effective) AS effective,
        arg_max(delegable, of_delegable) AS delegable,
        arg_max(position, if(context IS NULL, NULL, of_context)) AS context_position,
        arg_max(position, if(authority IS NULL, NULL, of_declared)) AS declared_position,
        arg_max(position, if(effective IS NULL, NULL, of_effective)) AS effective_position,
        arg_max(position, if(delegable IS NULL, NULL, of_delegable)) AS delegable_position,
        min(if(kind = 'task.spawned', recorded, NULL)) AS spawn_recorded_at
    FROM ranked
    GROUP BY subject
),
own AS (
    SELECT
        task,
        arg_min(position, step) FILTER (kind = 'task.started') AS position,
        min(time) FILTER (kind LIKE 'task.%') AS started_at,
        max(time) FILTER (kind LIKE 'task.%' OR kind = 'result.returned') AS updated_at,
        min(recorded) AS recorded_at,
        min(time) FILTER (is_agents_work(kind, after_the_fact)) AS first_work,
        max(time) FILTER (is_agents_work(kind, after_the_fact)) AS last_work,
        -- A correction is recorded long after the work that it restates.
        arg_max(recorded, (corrects IS NULL, position)) FILTER (is_agents_work(kind, after_the_fact)) AS last_recorded,
        bool_or(kind = 'task.started' AND basis = 'inferred') AS is_inferred,
        max(in_force_here) AS newest_revision,
        bool_or(dropped_revisions > 0) AS lacks_revisions,
        -- Instructions after an end reopen the task.
        arg_max({status: status, position: position}, step) FILTER (kind IN ('task.revised', 'task.ended')) AS latest
    FROM timeline
    GROUP BY task
    HAVING bool_or(kind NOT IN ('event.retracted', 'source.reread'))
),
mentioned AS (
    SELECT task FROM own UNION SELECT task FROM facts UNION SELECT parent FROM facts WHERE parent IS NOT NULL
    UNION SELECT task FROM unconfirmed
),
within_limit AS (
    SELECT task, 0 AS depth FROM mentioned LEFT JOIN facts USING (task) WHERE parent IS NULL
    UNION ALL
    SELECT facts.task, depth + 1 FROM within_limit JOIN facts ON facts.parent = within_limit.task WHERE depth < max_depth()
)
SELECT
    task,
    -- An earlier version took in chains beyond the limit. A task down there is cut from its parent, which bounds every
    -- climb and descent, and what it was told from above is unknown.
    if(is_too_deep, NULL, facts.parent) AS parent,
    facts.* EXCLUDE (task, parent, spawn_recorded_at),
    own.position,
    coalesce(own.started_at, spawns.time) AS started_at,
    coalesce(own.updated_at, spawns.time) AS updated_at,
    own.recorded_at,
    coalesce(own.newest_revision, 0) AS newest_revision,
    coalesce(own.lacks_revisions, false) OR is_too_deep AS lacks_revisions,
    CASE
        WHEN latest.status IS NOT NULL THEN latest.status
        WHEN is_inferred OR latest IS NULL AND own.position IS NULL THEN 'unknown'
        WHEN list_contains(runtimes_without_ends(), runtime) THEN 'unknown'
        ELSE 'running'
    END AS status,
    if(latest.status IS NULL, NULL, latest.position) AS end_position,
    -- Its first and last work. Without times of its own, its spawn's stands in, and else the times of recording.
    coalesce(first_work, spawns.time, if(last_recorded IS NULL, spawn_recorded_at, own.recorded_at)) AS active_from,
    coalesce(last_work, spawns.time, last_recorded, spawn_recorded_at) AS active_at,
    if(is_too_deep, facts.parent, NULL) AS cut_from
-- A join with the recursion would spoil the estimates of rows, and a long session would take twice the memory.
FROM (SELECT task, task NOT IN (SELECT task FROM within_limit) AS is_too_deep FROM mentioned)
LEFT JOIN facts USING (task)
LEFT JOIN own USING (task)
LEFT JOIN spawns ON spawns.child = task
