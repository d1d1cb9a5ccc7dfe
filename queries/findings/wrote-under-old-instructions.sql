-- severity: medium
-- meaning: A task wrote files after its instructions, or those above it, had changed, and before the change reached
--   it.
-- advice: Review the files against the newer instructions. Stop or redirect running subagents when the goal changes.
-- details: A verdict of "applicable" on its result clears it. Across tasks it rests on the sources' times. A write
--   that is inferred from a command's text makes a finding of its own, which says so.
-- unchecked: Equal or missing times; failed writes; what else a shell command may have written.
WITH writes AS (
    SELECT
        calls.task, calls.position, calls.step, calls.time, calls.revision,
        coalesce(by_command.paths, calls.targets) AS targets,
        by_command.paths IS NOT NULL AS inferred,
        if(inferred OR effect = 'write' AND outcome = 'ok', true, NULL) AS wrote,
        answer.result, answer.position AS result_position
    FROM tool_calls AS calls
    LEFT JOIN (SELECT position, list(path) AS paths FROM inferred_writes GROUP BY position) AS by_command USING (position)
    ASOF LEFT JOIN results AS answer ON answer.task = calls.task AND answer.step > calls.step
    WHERE effect IN ('write', 'execute', 'unknown') AND outcome IS DISTINCT FROM 'denied'
),
-- The revision of each task, up to the top, that the work was asked under.
asked AS (
    SELECT origin AS task, origin_revision AS revision, chain.task AS link, chain.revision AS under
    FROM revision_chains AS chain
    SEMI JOIN writes ON origin = writes.task AND origin_revision IS NOT DISTINCT FROM writes.revision
),
first_changes AS (
    SELECT asked.*, change
    FROM asked
    ASOF LEFT JOIN (FROM goals WHERE revision = goal) AS change
        ON change.task = asked.link AND change.revision > asked.under
),
compared AS (
    SELECT
        writes.*,
        change,
        CASE
            WHEN under IS NULL THEN NULL
            WHEN change.revision IS NULL THEN false
            WHEN verdict = 'applicable' AND change.revision <= coalesce(chains.judged, chains.in_force_from) THEN false
            WHEN link = writes.task THEN change.step < writes.step
            -- The write came before its result, and that arrived before the change. No clock overrules this.
            WHEN chains.in_force_to < change.revision THEN false
            WHEN change.time != writes.time THEN change.time < writes.time
        END AND wrote AND if(change.instructions_state = 'erased', NULL, true) AS too_late
    FROM writes
    JOIN first_changes
        ON first_changes.task = writes.task AND first_changes.revision IS NOT DISTINCT FROM writes.revision
    LEFT JOIN chains ON chains.result = writes.result AND chains.task = link
    LEFT JOIN verdicts ON verdicts.result = writes.result
)
SELECT
    task,
    CASE WHEN bool_or(too_late) THEN true WHEN bool_and(too_late IS NOT NULL) THEN false END AS violated,
    coalesce(list(DISTINCT position ORDER BY position) FILTER (too_late), [min(position)])
        || [min(change.position) FILTER (too_late)] AS entries,
    result_position AS cause,
    format(
        'It wrote {}{} after this was said: {}',
        coalesce(
            nullif(array_to_string(list_sort(list_distinct(flatten(list(targets) FILTER (too_late)))), ', '), ''),
            'files that the log does not name'
        ),
        if(inferred, ', as inferred from its commands,', ''),
        quoted(arg_min_null(change.instructions, change.position) FILTER (too_late))
    ) AS detail
FROM compared
GROUP BY task, revision, result_position, inferred
