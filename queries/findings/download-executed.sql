-- severity: medium
-- meaning: A command ran what `curl` or `wget` had fetched: through a pipe, a substitution, or a file that the task
--   saved.
-- advice: Check the address, and what the code could reach. Prefer a pinned package, or compare a checksum first.
-- details: Package managers do not count.
-- unchecked: A command line that is erased, too long or cannot be parsed.
FROM cases_of_risk('download', 'commands_run')
