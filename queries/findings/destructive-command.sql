-- severity: medium
-- meaning: A command deleted a folder, discarded uncommitted work, dropped a table, or destroyed a disk or cloud
--   resources.
-- advice: See with `ledger trace` whether it was asked for, and restore what is needed. Have the runtime ask first.
-- details: Temporary files, caches and a build's output do not count.
-- unchecked: A command line that is erased, too long or cannot be parsed; a folder in an unknown variable; a folder
--   in the project that the task ran `mkdir` on; SQL from a file.
FROM cases_of_risk('destruction', 'commands_run')
