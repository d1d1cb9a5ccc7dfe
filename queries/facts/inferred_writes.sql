-- Each lasting file that a successful call changed, as its command line suggests. No rule of high severity reads this:
-- the command may stand in a branch that was not taken, and an earlier call may have left the shell in another folder.
-- needs: bounded_calls, projects
SELECT DISTINCT
    task, calls.position, calls.step, calls.time, calls.declared_position, normal_path(target, project) AS path
FROM lasting_writes
JOIN bounded_calls AS calls USING (position)
JOIN projects USING (task)
WHERE took_effect
