-- All that report/activity.sql needs of a task: its spawns, and its first and last moment at work.
SELECT task, epoch_us(time) AS time, kind FROM timeline WHERE kind = 'task.spawned' AND time IS NOT NULL
UNION ALL
SELECT task, unnest([epoch_us(min(time)), epoch_us(max(time))]), ''
FROM timeline
WHERE time IS NOT NULL AND is_agents_work(kind, after_the_fact)
GROUP BY task
