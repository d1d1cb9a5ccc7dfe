-- For each link: which revision its task had at least, and at most, when the result arrived.
-- Only order, causal links and what the writer observed count here. No clock does.
-- needs: arrivals, deliveries, links, observed_revisions, revisions, tasks
WITH RECURSIVE upward AS (
    SELECT result, task, revision AS at_least, revision AS at_most, followed_by FROM arrivals
    UNION ALL
    -- The parent already had the revision that it instructed this task under, and did not yet have
    -- one that it got after hearing back from it.
    SELECT upward.result, tasks.parent, revisions.parent_revision, later.revision, later.followed_by
    FROM upward
    JOIN tasks USING (task)
    LEFT JOIN revisions ON revisions.task = upward.task AND revisions.revision = upward.at_least
    LEFT JOIN deliveries AS later ON later.id = upward.followed_by
    WHERE tasks.parent IS NOT NULL
),
follow_ups AS (
    -- The task just below the recipient got its instructions from the recipient, before or after.
    SELECT
        links.result,
        links.task,
        CASE
            WHEN sent.parent_step IS NOT NULL THEN sent.parent_step < arrivals.step
            WHEN NOT sent.bypassed_parent AND sent.parent_revision != arrivals.revision
                THEN sent.parent_revision < arrivals.revision
        END AS came_first,
        sent.revision
    FROM links
    JOIN arrivals ON arrivals.result = links.result AND arrivals.depth = links.depth + 1
    JOIN revisions AS sent ON sent.task = links.task AND sent.revision > links.revision
),
downward AS (
    SELECT
        result,
        task,
        max(revision) FILTER (came_first) AS at_least,
        min(revision) FILTER (NOT came_first) - 1 AS at_most
    FROM follow_ups
    GROUP BY ALL
),
proven AS (
    SELECT
        links.*,
        tasks.newest_revision AS newest,
        tasks.lacks_revisions,
        arrivals.delivered,
        arrivals.time,
        if(arrivals.task = links.task, arrivals.step, NULL) AS arrival_step,
        coalesce(observed.revision, greatest(
            links.revision, upward.at_least, downward.at_least, if(links.depth = 0, in_force_at_return, NULL)
        ), least(1, newest)) AS lower,
        coalesce(observed.revision, upward.at_most, downward.at_most, newest) AS upper
    FROM links
    JOIN arrivals USING (result)
    JOIN tasks ON tasks.task = links.task
    LEFT JOIN upward ON upward.result = links.result AND upward.task = links.task
    LEFT JOIN downward ON downward.result = links.result AND downward.task = links.task
    LEFT JOIN observed_revisions AS observed ON observed.position = arrivals.position AND observed.task = links.task
)
SELECT
    * EXCLUDE (lower, upper),
    -- A result that still waits would arrive under the newest. One whose delivery is unknown may have.
    if(NOT delivered, newest, lower) AS at_least,
    if(delivered, greatest(lower, upper), newest) AS at_most
FROM proven
