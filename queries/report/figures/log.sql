-- The whole log, whatever the scope.
SELECT unnest([
    figure('log_entries', 'Entries in the whole log, without originals', count(*)),
    figure('days_kept', 'Full days since the log recorded its first entry', date_sub('day', min(recorded), now()::TIMESTAMP))
], recursive := true)
FROM events
