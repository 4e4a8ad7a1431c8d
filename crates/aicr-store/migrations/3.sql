-- The service brings the data along, in the same transaction: see `aicr-service/src/upgrade`.

-- Whether an administrator stated `forge_login`.
ALTER TABLE principals ADD COLUMN is_forge_login_confirmed BIGINT NOT NULL DEFAULT 0;

-- What reviews may still spend, beside what `spending` has. The ids are the order of arrival.
CREATE TABLE reservations (
    id {id},
    account TEXT NOT NULL,
    spender TEXT NOT NULL,
    tokens BIGINT NOT NULL,
    -- Otherwise its review waits for its turn.
    is_granted BIGINT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE INDEX reservations_by_account ON reservations (account, expires);

-- The record of a pull request: its subject, and the facts about it.
ALTER TABLE pulls ADD COLUMN subject TEXT NOT NULL DEFAULT '';
-- The tip of the target branch from which the subject's merge base was found.
ALTER TABLE pulls ADD COLUMN base_tip TEXT NOT NULL DEFAULT '';
-- Set for one that was open before onboarding, until it moves.
ALTER TABLE pulls ADD COLUMN is_left_alone BIGINT NOT NULL DEFAULT 0;
-- Grows whenever the forge has something new to show, which it shows once the two are equal.
ALTER TABLE pulls ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
ALTER TABLE pulls ADD COLUMN published_revision BIGINT NOT NULL DEFAULT 0;
-- Earlier heads whose checks may still speak of this pull request, with spaces between them.
ALTER TABLE pulls ADD COLUMN left_heads TEXT NOT NULL DEFAULT '';
CREATE INDEX pulls_by_head ON pulls (repo_id, state, head);

CREATE TABLE facts (
    id {id},
    pull_id BIGINT NOT NULL REFERENCES pulls ON DELETE CASCADE,
    -- Null for a fact that no run made.
    run_id BIGINT REFERENCES runs ON DELETE CASCADE,
    kind TEXT NOT NULL,
    head TEXT NOT NULL,
    at BIGINT NOT NULL,
    -- When the forge's checks first showed it, or 0.
    shown_at BIGINT NOT NULL DEFAULT 0,
    body TEXT NOT NULL,
    -- For a review, what the service keeps beside it, such as the code around each finding.
    attachment TEXT NOT NULL
);
CREATE INDEX facts_by_pull ON facts (pull_id, kind, id);
CREATE INDEX facts_by_run ON facts (run_id);

-- Set while all that is left to do is a review, for which there was no slot.
ALTER TABLE jobs ADD COLUMN needs_slot BIGINT NOT NULL DEFAULT 0;
-- The commit whose checks the job is writing. No other job may write them meanwhile.
ALTER TABLE jobs ADD COLUMN writing_on TEXT NOT NULL DEFAULT '';
CREATE UNIQUE INDEX jobs_by_commit ON jobs (repo_id, writing_on) WHERE writing_on <> '';
INSERT INTO counters VALUES ('jobs', 0);

-- The names of all checks that its settings have called for, with spaces between them.
ALTER TABLE pulls ADD COLUMN check_names TEXT NOT NULL DEFAULT '';

ALTER TABLE commands RENAME COLUMN comment_id TO key;
ALTER TABLE commands ADD COLUMN comment_id TEXT NOT NULL DEFAULT '';
ALTER TABLE commands ADD COLUMN is_edited BIGINT NOT NULL DEFAULT 0;
ALTER TABLE commands ADD COLUMN answer TEXT NOT NULL DEFAULT '';
CREATE INDEX commands_by_pull ON commands (repo_id, number);

-- Dismissals and used tries, which also hold for the same code in later pull requests.
CREATE TABLE precedents (
    repo_id BIGINT NOT NULL REFERENCES repos,
    criterion_id BIGINT NOT NULL,
    site TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- That of the pull request on which it was made.
    number BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (repo_id, criterion_id, site, kind, number)
);
