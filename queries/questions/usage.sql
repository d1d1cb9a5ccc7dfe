-- One row for each record of tokens, with the result that they were spent on and what became of that.
-- needs: results, revisions, tasks, timeline
WITH RECURSIVE records AS (
    SELECT
        task, position, step, time, recorded, in_force_here AS revision, cumulative, model,
        input_tokens, cached_tokens, cache_write_tokens, cache_write_1h_tokens, output_tokens
    FROM timeline
    WHERE kind = 'usage.recorded'
    WINDOW onward AS (PARTITION BY task, cumulative ORDER BY step DESC)
    -- The latest running total counts, so one that a later one undercuts does not.
    QUALIFY cumulative IS NOT true OR coalesce(
        input_tokens <= min(input_tokens) OVER onward AND output_tokens <= min(output_tokens) OVER onward,
        step = max(step) OVER onward
    )
),
used AS (
    -- A running total stands for what it adds to the one before.
    SELECT
        * EXCLUDE (input_tokens, cached_tokens, cache_write_tokens, cache_write_1h_tokens, output_tokens),
        COLUMNS('_tokens$') - if(cumulative, coalesce(lag(COLUMNS('_tokens$') IGNORE NULLS) OVER own, 0), 0)
    FROM records
    WINDOW own AS (PARTITION BY task, cumulative ORDER BY step)
),
answers AS (
    SELECT
        results.task, results.step, results.result, timeline.in_force_here AS revision,
        -- The higher rank wins where work shares the fate of several results.
        CASE
            WHEN results.verdict = 'superseded' THEN 3
            WHEN late AND results.verdict IS NULL THEN 2
            WHEN late THEN 1
            ELSE 0
        END AS rank
    FROM results JOIN timeline USING (position)
),
briefs AS (
    -- Where in its parent's order each of a child's revisions was sent.
    SELECT own.task, own.revision, tasks.parent, own.parent_revision, coalesce(own.parent_step, above.step) AS step
    FROM revisions AS own
    JOIN tasks USING (task)
    LEFT JOIN revisions AS above ON above.task = tasks.parent AND above.revision = own.parent_revision
    WHERE tasks.parent IS NOT NULL
),
handed_down AS (
    -- Work that was delegated on the way to a result shares its fate, however deep.
    SELECT briefs.task, briefs.revision, answers.rank
    FROM briefs ASOF JOIN answers ON answers.task = briefs.parent AND answers.step >= briefs.step
    WHERE answers.rank > 0
    UNION
    SELECT briefs.task, briefs.revision, above.rank
    FROM handed_down AS above JOIN briefs ON briefs.parent = above.task AND briefs.parent_revision = above.revision
),
spent_on AS (
    -- Tokens go to the task's next result. Some runtimes log them after it, so those go to the last one of their turn.
    SELECT
        used.*,
        earlier.revision IS NOT DISTINCT FROM used.revision AND earlier.result IS NOT NULL
            AND (later.result IS NULL OR later.revision IS DISTINCT FROM used.revision) AS trails,
        if(trails, earlier.result, later.result) AS result,
        if(trails, earlier.rank, later.rank) AS rank
    FROM used
    ASOF LEFT JOIN answers AS later ON later.task = used.task AND later.step > used.step
    ASOF LEFT JOIN answers AS earlier ON earlier.task = used.task AND earlier.step < used.step
)
SELECT
    spent_on.task, spent_on.position, spent_on.time, spent_on.revision, spent_on.result,
    ['late_judged', 'late_unjudged', 'superseded'][nullif(greatest(spent_on.rank, above.rank), 0)] AS fate,
    coalesce(spent_on.model, tasks.model) AS model,
    coalesce(spent_on.time, spent_on.recorded) AS priced_at,
    coalesce(cumulative, false) AS cumulative,
    -- The child's own log is missing, and its parent's may tell of only some of its requests.
    spent_on.task IN (SELECT task FROM timeline WHERE kind = 'task.started' AND basis = 'inferred') AS relayed,
    input_tokens, cached_tokens, cache_write_tokens, cache_write_1h_tokens, output_tokens
FROM spent_on
JOIN tasks USING (task)
LEFT JOIN (SELECT task, revision, max(rank) AS rank FROM handed_down GROUP BY ALL) AS above
    ON above.task = spent_on.task AND above.revision = spent_on.revision
