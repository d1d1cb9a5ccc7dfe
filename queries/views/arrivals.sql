-- For each result: whether it was delivered, and the moment by which it is judged late.
-- That moment is its delivery to the nearest task above it that saw it, and otherwise its return.
-- needs: deliveries, links, spawns, tasks, timeline
WITH RECURSIVE speakers AS (
    -- A top task speaks to the human, and so does whoever it hands the conversation to.
    SELECT task FROM tasks WHERE parent IS NULL AND cut_from IS NULL
    UNION
    SELECT child FROM spawns JOIN speakers ON speakers.task = spawns.parent
    WHERE via = 'handoff' AND child NOT IN (SELECT task FROM tasks WHERE cut_from IS NOT NULL)
),
nearest AS (
    SELECT deliveries.*, links.depth
    FROM deliveries
    JOIN links ON links.result = deliveries.result AND links.task = deliveries.recipient AND links.depth > 0
    QUALIFY row_number() OVER (PARTITION BY links.result ORDER BY links.depth) = 1
),
history_lost AS (
    SELECT
        task,
        max(coalesce(time, 'infinity')) FILTER (records_lost) AS last_at,
        max(if(is_placed, step, 'infinity'::DOUBLE)) FILTER (affects_lateness) AS last_unread
    FROM timeline
    WHERE kind = 'task.rewound' AND records_lost OR affects_lateness
    GROUP BY task
)
SELECT
    answer.id AS result,
    answer.in_force_here AS in_force_at_return,
    CASE
        WHEN tasks.cut_from IS NOT NULL THEN NULL
        WHEN tasks.parent IS NULL THEN true  -- The human sees a top task's answer when it is returned.
        WHEN nearest.id IS NOT NULL THEN true
        WHEN NOT answer.delivery_tracked AND answer.task IN (FROM speakers) THEN true
        -- Silence means "not delivered" only if the parent's record would have shown a delivery.
        WHEN NOT answer.delivery_tracked OR parent.recorded_at IS NULL THEN NULL
        WHEN history_lost.last_at >= coalesce(answer.time, '-infinity') THEN NULL
        WHEN history_lost.last_unread > coalesce(spawns.step, 0) THEN NULL
        ELSE false
    END AS delivered,
    nearest.recipient,
    nearest.position,
    nearest.in_force,
    nearest.basis,
    nearest.followed_by,
    coalesce(nearest.depth, 0) AS depth,
    coalesce(nearest.recipient, answer.task) AS task,
    if(nearest.id IS NULL, answer.step, nearest.step) AS step,
    if(nearest.id IS NULL, answer.time, nearest.time) AS time,
    if(nearest.id IS NULL, answer.in_force_here, nearest.revision) AS revision
FROM timeline AS answer
JOIN tasks USING (task)
LEFT JOIN tasks AS parent ON parent.task = tasks.parent
LEFT JOIN history_lost ON history_lost.task = tasks.parent
LEFT JOIN spawns ON spawns.child = answer.task
LEFT JOIN nearest ON nearest.result = answer.id
WHERE answer.kind = 'result.returned'
