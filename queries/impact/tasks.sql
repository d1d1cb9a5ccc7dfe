-- The tasks that were reached. An unknown revision counts only if it is certain, or if work was done under it.
WITH by_task AS (
    SELECT
        task, max(relation) AS relation,  -- "under" sorts last.
        coalesce(list(revision ORDER BY revision) FILTER (relation = 'under' AND revision IS NOT NULL), []) AS revisions_under,
        coalesce(list(revision ORDER BY revision) FILTER (relation = 'after' AND revision IS NOT NULL), []) AS revisions_after
    FROM reached
    WHERE revision IS NOT NULL OR relation = 'under' OR task IN (SELECT task FROM done)
    GROUP BY task
)
SELECT
    by_task.*, tasks.agent, tasks.parent, forked_from, project, coalesce(purpose, title, first.instructions) AS about
FROM by_task
JOIN tasks USING (task)
LEFT JOIN spawns ON spawns.child = by_task.task
LEFT JOIN (FROM revisions WHERE revision = 1) AS first USING (task)
ORDER BY started_at, tasks.position, task
