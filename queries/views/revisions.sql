-- One row for each set of instructions, numbered from 1 within its task.
-- needs: spawns, tasks, timeline
WITH sent AS (
    SELECT
        revised.*,
        coalesce(call.step, if(revised.revision = 1, spawns.step, NULL)) AS parent_step,
        CASE
            WHEN revised.parent_revision IS NOT NULL THEN named.revision
            ELSE coalesce(call.revision, if(revised.revision = 1, spawns.parent_revision, NULL))
        END AS sent_under,
        -- A human or a third agent who writes to a child bypasses the parent, whose last revision still applies.
        revised.revision > 1 AND revised.parent_revision IS NULL AND (
            revised.sender IS NOT NULL OR coalesce(revised.author = 'human', false) AND revised.call IS NULL
        ) AS bypassed_parent
    FROM timeline AS revised
    JOIN tasks USING (task)
    LEFT JOIN spawns ON spawns.child = revised.task
    LEFT JOIN timeline AS named
        ON named.id = revised.parent_revision AND named.task = tasks.parent AND named.kind = 'task.revised'
    LEFT JOIN timeline AS call ON call.id = revised.call AND call.task = tasks.parent
    WHERE revised.kind = 'task.revised'
)
SELECT
    task, revision, id, position, step, time, author, label,
    if(instructions_state = 'readable', instructions, NULL) AS instructions,
    CASE
        WHEN erased AND instructions_state != 'not_captured' THEN 'erased'
        -- A bundle withholds the text.
        WHEN instructions_state = 'readable' AND sent.instructions IS NULL THEN 'not_captured'
        ELSE instructions_state
    END AS instructions_state,
    arg_max_null(sent_under, revision) FILTER (NOT bypassed_parent)
        OVER (PARTITION BY task ORDER BY revision) AS parent_revision,
    parent_step,
    bypassed_parent
FROM sent
