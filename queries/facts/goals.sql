-- Each revision with its goal: the number of the newest revision up to it that said more than "ok" or
-- "done yet?". Two revisions with one goal ask for the same work. An erased revision may have been an "ok", so
-- `known_goal` passes over it.
-- needs: revisions
SELECT
    task, revision, position, step, time, label, quotable(instructions) AS instructions, instructions_state,
    max(revision) FILTER (says_more) OVER so_far AS goal,
    max(revision) FILTER (revision = 1 OR says_more AND instructions_state != 'erased') OVER so_far AS known_goal
FROM (SELECT *, revision = 1 OR substantive(instructions) AS says_more FROM revisions)
WINDOW so_far AS (PARTITION BY task ORDER BY revision)
