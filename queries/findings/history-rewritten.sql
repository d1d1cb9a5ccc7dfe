-- severity: medium
-- meaning: A command force-pushed, deleted a shared branch such as `main`, filtered a repository's history or expired
--   its reflog. A local rebase or amend does not count. A line that cannot be read is not checkable.
-- advice: Check that nobody's commits were lost; the reflog of a clone may still have them. Protect the branch.
FROM cases_of_risk('rewrite', 'commands_run')
