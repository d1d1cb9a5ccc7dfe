-- severity: medium
-- meaning: Two tasks that were running at once wrote one file, so one may have undone the other's work.
-- advice: Check that the file has both changes. Give each child its own files, or its own worktree.
-- details: Of shell commands, only writes that can be inferred from their text are seen, and the finding says so.
-- unchecked: A write without a time, or without an absolute path or a project; tasks with no sign that they ran on
--   one host.
WITH compared AS (
    -- Observed writes are first compared among themselves, so that an inferred one cannot hide or change their finding.
    SELECT *, false AS with_inferred FROM writes WHERE NOT inferred
    UNION ALL
    SELECT *, true FROM writes WHERE file IN (SELECT file FROM writes WHERE inferred)
),
neighbours AS (
    -- If two tasks wrote a file, some consecutive writes are by different tasks, so only those are compared.
    SELECT
        *,
        lag(compared) OVER in_turn AS previous,
        lag(if(took_effect, compared, NULL) IGNORE NULLS) OVER in_turn AS previous_certain,
        count(host) OVER of_file NOT IN (0, count(*) OVER of_file) AS some_hosts_unknown
    FROM compared
    WINDOW
        of_file AS (PARTITION BY with_inferred, file),
        in_turn AS (PARTITION BY with_inferred, file, host ORDER BY time, position)
),
successions AS (
    -- A write that failed must not hide the two around it from each other.
    SELECT
        * EXCLUDE (previous, previous_certain),
        unnest(if(previous_certain.position != previous.position, [previous, previous_certain], [previous])) AS earlier
    FROM neighbours
),
judged AS (
    SELECT
        *,
        CASE
            WHEN earlier IS NULL OR earlier.task = task THEN false
            WHEN list_contains(waiting, earlier.task) OR list_contains(earlier.waiting, task) THEN false
            -- A task outlasts its children, so it counts only if it wrote while the child was at work.
            WHEN list_contains(ancestors, earlier.task) THEN began < earlier.time
            WHEN earlier.last_seen > if(list_contains(earlier.ancestors, task), time, began) THEN true
            WHEN earlier.ended AND time IS NOT NULL AND earlier.time IS NOT NULL THEN false
        END AS at_once,
        is_anchored(path) AND (host IS NOT NULL OR top = earlier.top)
            AND files_shared IS NOT FALSE AND earlier.files_shared IS NOT FALSE AS surely_one_file,
        CASE
            WHEN at_once AND surely_one_file AND took_effect AND earlier.took_effect THEN true
            WHEN NOT at_once AND path IS NOT NULL AND NOT some_hosts_unknown THEN false
        END AS violated
    FROM successions
    WHERE NOT with_inferred OR inferred OR earlier.inferred
),
by_file AS (
    -- Two tasks that take turns at a file, however often, make one case.
    FROM judged
    QUALIFY row_number() OVER (
        PARTITION BY file, violated, list_sort([task, if(violated, earlier.task, NULL)])
        ORDER BY with_inferred, time, position
    ) = 1
)
SELECT
    task,
    violated,
    [position, earlier.position] AS entries,
    format(
        'It wrote {}, and so did {}, which was running at the same time.{}',
        listed(list(path ORDER BY path)), coalesce(any_value(earlier.agent), 'another task'),
        if(bool_or(with_inferred), ' At least one of the writes is inferred from a command.', '')
    ) AS detail
FROM by_file
GROUP BY task, violated, entries
