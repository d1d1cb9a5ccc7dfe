SELECT result, done.task, agent, done.position, done.time, relation, text, delivered, verdict
FROM done JOIN results USING (position) JOIN tasks ON tasks.task = done.task
ORDER BY done.time, done.task, done.step
