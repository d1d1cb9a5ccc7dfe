-- The digests that each task's envelopes cite.
SELECT DISTINCT task, unnest(envelope.evidence).digest AS digest FROM results
