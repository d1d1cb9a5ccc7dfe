-- What came of each child's result: its acceptances, and the recipient's first call, possible call and answer
-- after seeing it. Each says whether the result was stale by then, and which verdict had been given.
-- needs: arrivals, chains, commands, goals, judgements, results, timeline, tool_calls
WITH deeds AS (
    SELECT
        task, position, step, time, revision,
        if(effect != 'unknown' AND outcome = 'ok', 'call', 'possible call') AS deed
    FROM tool_calls
    WHERE effect IN ('write', 'execute', 'unknown') AND outcome IS DISTINCT FROM 'denied'
        -- A bare `sleep` is no use of a result: agents run it while they wait for a child.
        AND position NOT IN (SELECT position FROM commands WHERE regexp_full_match(command, '\s*sleep +[\d.]+[smhd]?\s*'))
    UNION ALL
    SELECT task, position, step, time, revision, 'answer' FROM results
),
candidates AS (
    -- New instructions begin new work, which may or may not draw on this result.
    SELECT arrivals.result, deeds.*, nullif(goals.goal <= arrivals.revision, false) AS same_work
    FROM arrivals
    CROSS JOIN (VALUES ('call'), ('possible call'), ('answer')) AS wanted(deed)
    ASOF JOIN deeds ON deeds.task = arrivals.recipient AND deeds.deed = wanted.deed AND deeds.step > arrivals.step
    LEFT JOIN goals ON goals.task = deeds.task AND goals.revision = deeds.revision
    UNION ALL
    SELECT result, task, position, step, time, revision, 'acceptance', true FROM timeline WHERE kind = 'result.accepted'
),
by_link AS (
    SELECT
        candidates.*, chains.task AS link, chains.depth, chains.revision AS asked, chains.in_force_from,
        earliest.known_goal AS goal,
        CASE
            WHEN earliest.known_goal > chains.revision THEN same_work
            WHEN latest.goal <= chains.revision THEN false
        END AS stale
    FROM candidates
    JOIN chains USING (result)
    -- A result that arrived in time can be stale when it is accepted.
    LEFT JOIN judgements AS accepted ON accepted.position = candidates.position AND accepted.link = chains.task
    LEFT JOIN goals AS earliest
        ON earliest.task = chains.task AND earliest.revision = coalesce(accepted.against, chains.in_force_from)
    LEFT JOIN goals AS latest
        ON latest.task = chains.task AND latest.revision = coalesce(accepted.against, chains.in_force_to)
),
earlier_verdicts AS (
    SELECT by_link.result, by_link.position, given.verdict, given.position AS verdict_position
    FROM by_link
    JOIN judgements AS given ON given.result = by_link.result AND given.link = by_link.link
    WHERE given.kind = 'result.reconciled' AND (
        given.task = by_link.task AND given.step < by_link.step
        -- A person's verdict, like another task's, has no place in the agent's own order.
        OR (given.task != by_link.task OR given.author = 'human' OR given.is_out_of_order) AND given.time < by_link.time
    )
    GROUP BY ALL
    -- A verdict covers only the revisions that it was given against.
    HAVING bool_and(stale IS false OR (coalesce(given.against, in_force_from) < goal) IS NOT true)
),
last_verdicts AS (
    SELECT result, position, arg_max(verdict, verdict_position) AS verdict FROM earlier_verdicts GROUP BY ALL
)
SELECT
    result, by_link.task, by_link.position, by_link.step, deed, verdict,
    CASE WHEN bool_or(stale) THEN true WHEN bool_and(stale IS NOT NULL) THEN false END AS stale,
    arg_max(change.position, depth) FILTER (stale) AS change_position,
    arg_max_null(change.instructions, depth) FILTER (stale) AS change
FROM by_link
LEFT JOIN last_verdicts USING (result, position)
-- The first change of instructions after the result was asked for.
ASOF LEFT JOIN (FROM goals WHERE revision = known_goal) AS change ON change.task = link AND change.revision > asked
GROUP BY ALL
