-- description: US dollars at list prices, with cache reads and writes apart, and the share that was spent on
--   superseded work. What has no known price is counted as unpriced, not as free.
-- by: project; or person, model, agent, day, runtime or task
WITH counted AS (
    SELECT costs.* FROM costs JOIN scope USING (task) WHERE counts_in_period(time, since, until, active)
    UNION ALL BY NAME
    SELECT task FROM scope ANTI JOIN costs USING (task) WHERE active
)
SELECT
    CASE lower(trim($by))
        WHEN 'project' THEN project
        WHEN 'person' THEN person
        WHEN 'model' THEN coalesce(counted.model, tasks.model)
        WHEN 'agent' THEN coalesce(role, agent)
        WHEN 'day' THEN time::DATE::VARCHAR
        WHEN 'runtime' THEN runtime
        WHEN 'task' THEN task
        ELSE error('--param by takes project, person, model, agent, day, runtime or task')
    END AS name,
    sum(counted.usd)::DOUBLE AS usd,
    sum(counted.input_usd)::DOUBLE AS input_usd,
    sum(counted.cache_read_usd)::DOUBLE AS cache_read_usd,
    sum(counted.cache_write_usd)::DOUBLE AS cache_write_usd,
    sum(counted.output_usd)::DOUBLE AS output_usd,
    -- Multiplied, so that a group without any price stays null.
    sum(counted.usd * (fate IS NOT DISTINCT FROM 'superseded')::INTEGER)::DOUBLE AS superseded_usd,
    round(100 * superseded_usd / nullif(sum(counted.usd), 0), 1) AS superseded_percent,
    sum(counted.usd * (fate IS NOT DISTINCT FROM 'late_unjudged')::INTEGER)::DOUBLE AS late_unjudged_usd,
    sum(counted.usd * (fate IS NOT DISTINCT FROM 'late_judged')::INTEGER)::DOUBLE AS late_judged_usd,
    count(counted.position) AS requests,
    count(counted.unpriced) AS unpriced,
    count(*) FILTER (counted.cache_unknown) AS cache_unknown,
    count(*) FILTER (counted.position IS NULL) AS tasks_without_tokens,
    count(DISTINCT task) FILTER (counted.relayed) AS tasks_without_log
FROM counted
JOIN tasks USING (task)
GROUP BY 1
ORDER BY if(lower(trim($by)) = 'day', name, NULL), usd DESC NULLS LAST, name
