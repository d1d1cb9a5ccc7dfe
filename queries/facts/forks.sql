-- Each session that continues another, with the original's revision when it began. Null is unknown.
-- A revision without a time counts if the original had stopped by then.
-- needs: revisions, tasks
SELECT
    fork.task, fork.started_at, original.task AS original,
    arg_max_null(if(coalesce(said.time, original.updated_at) <= fork.started_at, said.revision, NULL), said.revision)
        FILTER ((said.time > fork.started_at) IS NOT TRUE) AS revision
FROM tasks AS fork
JOIN tasks AS original ON original.task = fork.forked_from
LEFT JOIN revisions AS said ON said.task = original.task
GROUP BY fork.task, fork.started_at, original.task
