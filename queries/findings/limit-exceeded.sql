-- severity: medium
-- meaning: The record holds something too large for the other rules to check. The record itself is whole.
-- advice: Read the entry with `ledger show`. No ordinary agent goes so far, so find out what wrote it.
-- details: Too large are a path or a project of more than 4,096 bytes, a call with more than 10,000 targets, an
--   authority with more than 1,000 entries in a list, and delegations more than 1,000 deep.
-- unchecked: Each task below that depth.
WITH excesses AS (
    SELECT task, position, format('Its call of {} has {}', tool, excess_of_paths(targets, max_targets())) AS excess
    FROM tool_calls
    WHERE effect IN ('read', 'write')
    UNION
    SELECT task, position, 'Its command changes ' || excess_of_paths([target], 1)
    FROM lasting_writes JOIN tool_calls USING (position)
    WHERE is_overlong(target)
    UNION
    SELECT task, position, 'Its project is ' || excess_of_paths([project], 1) FROM timeline WHERE kind = 'task.started'
    UNION
    SELECT coalesce(child, task), position, 'Its authority has ' || excess_of_authority(stated)
    FROM (
        SELECT child, task, position, unnest([authority, effective, delegable]) AS stated
        FROM timeline
        WHERE kind IN ('task.started', 'task.spawned', 'task.described')
    )
    UNION
    SELECT
        below.cut_from, min(coalesce(spawns.position, below.position)),
        format('Its delegations go deeper than {:,} levels', max_depth())
    FROM tasks AS below
    JOIN tasks AS above ON above.task = below.cut_from AND above.cut_from IS NULL
    LEFT JOIN spawns ON spawns.child = below.task
    GROUP BY below.cut_from
),
found AS (
    FROM excesses WHERE excess IS NOT NULL AND position IS NOT NULL
)
SELECT task, true AS violated, [position] AS entries, min(excess) || ', which other rules could not check.' AS detail
FROM found
GROUP BY task, position
UNION ALL
SELECT task, if(cut_from IS NULL, false, NULL), [position], NULL
FROM tasks ANTI JOIN found USING (task)
WHERE recorded_at IS NOT NULL OR cut_from IS NOT NULL
