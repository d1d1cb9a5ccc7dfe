-- severity: medium
-- meaning: A command force-pushed, deleted a shared branch such as `main`, filtered a repository's history or expired
--   its reflog.
-- advice: Check that nobody's commits were lost; the reflog of a clone may still have them. Protect the branch.
-- details: A local rebase or amend does not count.
-- unchecked: A command line that is erased, too long or cannot be parsed.
FROM cases_of_risk('rewrite', 'commands_run')
