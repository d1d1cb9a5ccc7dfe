-- The instructions whose consequences `reach` follows. For an audit, those that were withdrawn.
-- needs: revisions, withdrawals
SELECT position, task, revision, time FROM revisions SEMI JOIN withdrawals USING (task, revision)
