-- The evidence chain: for each result, one row for each task from its own (depth 0) to the top, with the
-- revision that it was produced under and the one in force when it arrived.
-- needs: bounds, links, observed_revisions, revisions, spawns, tasks, timeline, verdicts
WITH by_clock AS (
    -- Where the bounds leave room, source times decide. Equal or missing times decide nothing.
    SELECT
        bounds.result,
        bounds.depth,
        coalesce(max(open.revision) FILTER (open.time < bounds.time), bounds.at_least) AS last_before,
        coalesce(min(open.revision) FILTER (open.time > bounds.time AND delivered) - 1, bounds.at_most) AS last_possible
    FROM bounds
    JOIN revisions AS open
        ON open.task = bounds.task AND open.revision > bounds.at_least AND open.revision <= bounds.at_most
    WHERE bounds.at_least < bounds.at_most
    GROUP BY bounds.result, bounds.depth, bounds.at_least, bounds.at_most
),
narrowed AS (
    SELECT
        bounds.*,
        -- The two bounds cross where a clock ran backward.
        coalesce(least(last_before, last_possible), at_least) AS in_force_from,
        coalesce(greatest(last_before, last_possible), at_most) AS in_force_to
    FROM bounds LEFT JOIN by_clock USING (result, depth)
),
obscured AS (
    -- A record that was not understood may be an instruction between the asking and the arrival.
    SELECT DISTINCT link.result, link.depth
    FROM narrowed AS link
    JOIN timeline AS unread ON unread.task = link.task AND unread.affects_lateness
    JOIN timeline AS answer ON answer.id = link.result
    LEFT JOIN links AS below ON below.result = link.result AND below.depth = link.depth - 1
    LEFT JOIN revisions AS sent ON sent.task = below.task AND sent.revision = below.revision
    WHERE CASE
        WHEN link.delivered AND link.depth = 0 AND link.arrival_step IS NOT NULL THEN false  -- It arrived at once.
        WHEN NOT unread.is_placed THEN true
        WHEN coalesce(
            unread.step < if(link.depth = 0, answer.step, sent.parent_step),
            coalesce(unread.in_force_here, 0) < link.revision
        ) THEN false
        WHEN link.delivered THEN coalesce(unread.step < link.arrival_step, unread.time <= link.time, true)
        ELSE true
    END
),
unwatched AS (
    -- Spans do not show every instruction to a top task. Some runtimes omit those during a turn. And later turns
    -- are other tasks if there is no conversation id, or after a handoff. That matters to work that may outlast a turn.
    SELECT DISTINCT link.result, link.depth
    FROM narrowed AS link
    JOIN tasks AS top ON top.task = link.task AND top.parent IS NULL
    JOIN events AS start ON start.position = top.position AND start.trace_id IS NOT NULL
    JOIN links AS below ON below.result = link.result AND below.depth < link.depth
    LEFT JOIN spawns ON spawns.child = below.task
    WHERE list_contains(runtimes_whose_spans_omit_messages(), start.runtime)
        OR (spawns.background OR link.delivered IS NULL)
            AND (start.source_id = start.trace_id OR top.task IN (SELECT parent FROM spawns WHERE via = 'handoff'))
            AND (link.delivered AND link.time <= top.updated_at) IS NOT true
),
missed AS (
    -- A verdict does not cover instructions that a later edition of a reader found after it was given.
    SELECT link.result, link.depth, min(found.in_force_here) - 1 AS last_known
    FROM narrowed AS link
    JOIN verdicts USING (result)
    JOIN timeline AS found ON found.task = link.task AND found.position > verdicts.position
    WHERE found.kind = 'task.revised' AND found.in_force_here > link.revision
        AND found.edition IS NOT NULL AND found.corrects IS NULL
    GROUP BY ALL
)
SELECT
    link.result, link.depth, link.task, link.revision,
    if(in_force_from = in_force_to, nullif(in_force_from, 0), NULL) AS in_force,
    in_force_from,
    in_force_to,
    link.newest,
    -- Instructions that were dropped, not understood or in no span may have come in between.
    lacks_revisions IS NOT false OR obscured.result IS NOT NULL OR unwatched.result IS NOT NULL AS has_gap,
    CASE
        WHEN in_force_from > link.revision THEN true
        WHEN in_force_to <= link.revision AND NOT has_gap THEN false
    END AS late,
    CASE
        WHEN late IS NULL THEN 'unknown'
        WHEN at_least > link.revision OR at_most <= link.revision THEN 'observed'
        ELSE 'inferred'
    END AS late_basis,
    -- The revision of this task that the verdict names.
    least(if(verdicts.task = link.task, verdicts.revision, named.revision), last_known) AS judged
FROM narrowed AS link
LEFT JOIN obscured USING (result, depth)
LEFT JOIN unwatched USING (result, depth)
LEFT JOIN missed USING (result, depth)
LEFT JOIN verdicts USING (result)
LEFT JOIN observed_revisions AS named ON named.position = verdicts.position AND named.task = link.task
