-- description: Tokens by runtime and agent, over the whole life of each task. Cached tokens and cache
--   writes are part of the input. Unknown counts the tasks whose source gives none.
WITH usage AS (
    SELECT task, input_tokens, cached_tokens, output_tokens, cache_write_tokens
    FROM timeline
    WHERE kind = 'usage.recorded'
    -- Of a task's running totals, only the latest counts.
    QUALIFY cumulative IS NOT true OR step = max(step) OVER (PARTITION BY task, cumulative)
)
SELECT
    runtime,
    coalesce(role, agent) AS agent,
    count(DISTINCT task) AS tasks,
    count(*) FILTER (usage.task IS NULL) AS unknown,
    sum(input_tokens) AS input,
    sum(cached_tokens) AS cached,
    sum(output_tokens) AS output,
    sum(cache_write_tokens) AS cache_writes
FROM tasks
JOIN scope USING (task)
LEFT JOIN usage USING (task)
WHERE active
GROUP BY ALL
ORDER BY input DESC, runtime, agent
