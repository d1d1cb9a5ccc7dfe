-- Where each event that stands is in its task's own order. Neither the clock nor arrival decides that
-- order, unless the source gave no `order` at all.
WITH placed AS (
    SELECT
        position, task, id, kind, revision, "order" IS NOT NULL AS is_placed,
        row_number() OVER own_order AS step,
        nullif(count(*) FILTER (kind = 'task.revised') OVER own_order, 0) AS in_force_here
    FROM events
    ANTI JOIN (FROM events WHERE kind = 'event.retracted') AS retraction
        ON retraction.event = events.id AND retraction.task = events.task
    WINDOW own_order AS (
        PARTITION BY task
        ORDER BY "order" NULLS LAST, if("order" IS NULL, number, NULL), id
        ROWS UNBOUNDED PRECEDING
    )
)
SELECT
    placed.position, placed.step, placed.is_placed, placed.in_force_here,
    -- The number of the revision that the agent acted under. If the event names one that has not
    -- arrived, it is unknown.
    if(placed.revision IS NULL, placed.in_force_here, named.in_force_here) AS revision
FROM placed
LEFT JOIN (FROM placed WHERE kind = 'task.revised') AS named ON named.id = placed.revision AND named.task = placed.task
