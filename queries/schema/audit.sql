-- What an audit fills in before and while the rules run.

CREATE TABLE rules (rule VARCHAR, severity VARCHAR, meaning VARCHAR, advice VARCHAR);

-- Each digest that an envelope cites, and how the ledger's evidence store has it: intact, changed or missing.
CREATE TABLE evidence (digest VARCHAR, state VARCHAR);

-- All that the rules looked at. `violated` is null where the facts are not in the log.
CREATE TABLE cases (rule VARCHAR, task VARCHAR, violated BOOLEAN, entries BIGINT[], cause BIGINT, detail VARCHAR);

-- The findings as the first release cited them, when fewer messages counted as chatter. They may be acknowledged so.
CREATE TABLE former_findings (rule VARCHAR, task VARCHAR, entries BIGINT[]);
