-- Has a row if the instruction at $position reaches the one at $end.
FROM reach JOIN suspects USING (task, revision) WHERE suspect = $position AND position = $end AND $position != $end
