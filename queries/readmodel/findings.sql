SELECT
    task, if($by_call, entries[1], NULL) AS call, rule, finding, to_json(entries) AS entries, cause, detail,
    epoch_us(time) AS time
FROM findings
