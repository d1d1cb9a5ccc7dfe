-- Delegations over time, in about 24 equal intervals at most, the empty ones included.
WITH moments AS (
    SELECT epoch(time) AS second, kind FROM reported_entries WHERE time IS NOT NULL AND is_work
),
scale AS (
    SELECT
        min(second) AS first,
        max(second) AS last,
        -- The shortest round number of minutes that will do, else whole weeks.
        60 * coalesce(
            list_filter([1, 5, 15, 30, 60, 180, 360, 720, 1440, 2880], lambda minutes: 24 * 60 * minutes >= last - first)[1],
            10080 * ceil((last - first) / (24 * 60 * 10080))::BIGINT
        ) AS width
    FROM moments
),
intervals AS (
    SELECT unnest(generate_series(floor(first / width)::BIGINT, floor(last / width)::BIGINT)) * width AS opening, width
    FROM scale
)
SELECT
    greatest(make_timestamp(opening * 1_000_000), TIMESTAMP '0001-01-01') AS start,
    count(second) AS delegations
FROM intervals
LEFT JOIN (FROM moments WHERE kind = 'task.spawned') ON second >= opening AND second < opening + width
GROUP BY opening
ORDER BY opening
