-- The calls and answers under those revisions. Where the revision is unknown, the time of $end is the limit.
SELECT position, consequences.task, consequences.revision, consequences.relation, time, step
FROM consequences
SEMI JOIN reached ON reached.task = consequences.task AND reached.revision IS NOT DISTINCT FROM consequences.revision
WHERE suspect = $position
    AND in_period(time, NULL, $until::TIMESTAMP)
    AND (revision IS NOT NULL OR in_period(time, NULL, (SELECT time FROM suspects WHERE position = $end::BIGINT)))
