-- severity: medium
-- meaning: A command deleted a folder, discarded uncommitted work, dropped a table, or destroyed a disk or cloud
--   resources. Temporary files, caches and a build's output do not count. Not checkable: a line that cannot be read,
--   a folder in an unknown variable, one in the project that the task ran `mkdir` on, and SQL from a file.
-- advice: See with `ledger trace` whether it was asked for, and restore what is needed. Have the runtime ask first.
FROM cases_of_risk('destruction', 'commands_run')
