-- severity: medium
-- meaning: A task had more children than the policy allows, in total or at once.
-- advice: Give fewer children larger pieces of work, or raise the limit.
-- details: The limits are `limits.subagents` and `limits.concurrent_subagents`: by default 32 each in Vibe, and
--   unlimited elsewhere. "At once" goes by the source's times.
-- unchecked: "At once", where it depends on a time or an end that is missing.
WITH children AS (
    SELECT
        child.parent, child.task, coalesce(spawns.position, child.position) AS position,
        row_number() OVER (PARTITION BY child.parent ORDER BY spawns.step, child.position, child.task) AS ordinal,
        coalesce(limits.subagents, runtimes.subagents) AS most,
        coalesce(limits.concurrent_subagents, runtimes.concurrent_subagents) AS most_at_once
    FROM tasks AS child
    JOIN tasks AS parent ON parent.task = child.parent
    LEFT JOIN spawns ON spawns.child = child.task
    LEFT JOIN runtimes ON runtimes.runtime = parent.runtime
    CROSS JOIN limits
    WHERE coalesce(most, most_at_once) IS NOT NULL
),
edges AS (
    -- Two counts: of the children that were surely at work, and of those that may have been.
    SELECT
        parent, children.position, most_at_once,
        unnest([
            {moment: coalesce(began, '-infinity'), sure: (began IS NOT NULL)::INTEGER, possible: 1},
            {moment: last_seen, sure: -(began IS NOT NULL)::INTEGER, possible: -coalesce(ended, false)::INTEGER}
        ], recursive := true)
    FROM children
    LEFT JOIN active_intervals USING (task)
),
levels AS (
    -- Equal times are summed together, so a child that begins as another ends is not counted beside it.
    SELECT *, sum(sure) OVER so_far AS surely, sum(possible) OVER so_far AS possibly
    FROM edges
    WINDOW so_far AS (PARTITION BY parent ORDER BY moment)
),
peaks AS (
    SELECT
        parent, max(surely) AS peak, max(possibly) AS possible_peak,
        arg_min(position, (moment, -position)) FILTER (sure = 1 AND surely > most_at_once) AS first_beside
    FROM levels
    GROUP BY parent
),
totals AS (
    SELECT parent, most, most_at_once, count(*) AS total, min(position) AS first_child,
        min(position) FILTER (ordinal = most + 1) AS first_beyond
    FROM children
    GROUP BY parent, most, most_at_once
)
SELECT
    parent AS task,
    CASE
        WHEN total > most OR peak > most_at_once THEN true
        WHEN most_at_once IS NULL OR least(total, possible_peak) <= most_at_once THEN false
    END AS violated,
    if(violated, [first_beyond, nullif(first_beside, first_beyond)], [first_child]) AS entries,
    format('It had {}.', concat_ws(
        ', and ',
        if(total > most, format('{} children in all, where the limit is {}', total, most), NULL),
        if(peak > most_at_once, format('{} children at once, where the limit is {}', peak, most_at_once), NULL)
    )) AS detail
FROM totals
JOIN peaks USING (parent)
