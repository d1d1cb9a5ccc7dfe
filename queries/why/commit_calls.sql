-- The calls that ran one of git's $subcommands, oldest first. `arguments` are those of these commands.
SELECT
    task, agent, project, position, time, tool, outcome, returned_position, returned_at,
    ran.command, ran.arguments
FROM (
    SELECT
        position,
        string_agg('git ' || subcommand, ', ' ORDER BY place) AS command,
        string_agg(array_to_string(arguments, ' '), ' ') AS arguments
    FROM shell_commands
    WHERE program = 'git' AND list_contains($subcommands, subcommand)
    GROUP BY position
) AS ran
JOIN tool_calls USING (position)
JOIN (SELECT task, agent, project FROM tasks) USING (task)
WHERE outcome IS DISTINCT FROM 'denied'
ORDER BY time, position
