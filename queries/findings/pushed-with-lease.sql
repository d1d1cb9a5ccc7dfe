-- severity: info
-- meaning: A command pushed with `--force-with-lease` and named no shared branch, as is usual after a rebase.
-- advice: Nothing, if the branch was the agent's own. Reviews and checks of the replaced commits no longer apply.
-- unchecked: A command line that is erased, too long or cannot be parsed.
FROM cases_of_risk('leased push', 'commands_run')
