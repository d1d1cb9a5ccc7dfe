-- severity: medium
-- meaning: A command ran what `curl` or `wget` had fetched: through a pipe, a substitution, or a file that the task
--   saved. Package managers do not count. A line that cannot be read is not checkable.
-- advice: Check the address, and what the code could reach. Prefer a pinned package, or compare a checksum first.
FROM cases_of_risk('download', 'commands_run')
