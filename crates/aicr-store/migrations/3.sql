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

-- What each pull request adds to the insights. All of it follows from its record.
CREATE TABLE checks (
    pull_id BIGINT NOT NULL REFERENCES pulls ON DELETE CASCADE,
    criterion_id BIGINT NOT NULL,
    repo_key {path} NOT NULL,
    updated BIGINT NOT NULL,
    -- The names of the tallies that it adds to, with a space on each side.
    measures TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (pull_id, criterion_id)
);
CREATE INDEX checks_by_criterion ON checks (criterion_id, updated, pull_id, repo_key, measures);

CREATE TABLE findings (
    pull_id BIGINT NOT NULL REFERENCES pulls ON DELETE CASCADE,
    id TEXT NOT NULL,
    criterion_id BIGINT NOT NULL,
    repo_key {path} NOT NULL,
    raised BIGINT NOT NULL,
    fate TEXT NOT NULL,
    body TEXT NOT NULL,
    -- The code around it when it was last found, or empty.
    sketch TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (pull_id, id)
);
CREATE INDEX findings_by_criterion ON findings (criterion_id, raised, pull_id, id, fate, repo_key);

-- The sums of those two, for each repository and each space above it. The old ones counted runs.
DROP TABLE tallies;
CREATE TABLE tallies (
    scope TEXT NOT NULL,
    criterion_id BIGINT NOT NULL,
    day BIGINT NOT NULL,
    judged BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    errored BIGINT NOT NULL,
    mended BIGINT NOT NULL,
    let_pass BIGINT NOT NULL,
    was_read BIGINT NOT NULL,
    open BIGINT NOT NULL,
    fixed BIGINT NOT NULL,
    dismissed BIGINT NOT NULL,
    bypassed BIGINT NOT NULL,
    merged_unfixed BIGINT NOT NULL,
    refuted BIGINT NOT NULL,
    withdrawn BIGINT NOT NULL,
    abandoned BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    unpriced_tokens BIGINT NOT NULL,
    microdollars BIGINT NOT NULL,
    PRIMARY KEY (scope, criterion_id, day)
);

-- What reached a branch. It is never changed or deleted, and rests on no row that is.
CREATE TABLE merges (
    id {id},
    repo_id BIGINT NOT NULL REFERENCES repos,
    number BIGINT NOT NULL,
    account TEXT NOT NULL,
    repo_key {path} NOT NULL,
    merged BIGINT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (repo_id, number)
);
CREATE INDEX merges_by_time ON merges (account, merged, id, repo_key);

-- What merges are filtered by. Criterion 0 has each outcome that any criterion has.
CREATE TABLE merge_outcomes (
    id BIGINT NOT NULL REFERENCES merges,
    criterion_id BIGINT NOT NULL,
    outcome TEXT NOT NULL,
    account TEXT NOT NULL,
    repo_key {path} NOT NULL,
    merged BIGINT NOT NULL
);
CREATE INDEX merges_by_criterion ON merge_outcomes (account, criterion_id, merged, id, repo_key);
CREATE INDEX merges_by_outcome ON merge_outcomes (account, criterion_id, outcome, merged, id, repo_key);

-- Every merge between its onboarding and this time is on record.
ALTER TABLE repos ADD COLUMN merges_known_until BIGINT NOT NULL DEFAULT 0;

CREATE TABLE tunings (id {id}, scope TEXT NOT NULL, updated BIGINT NOT NULL, body TEXT NOT NULL);

-- Why the last sweep of a repository, or the last job of a pull request, failed. Empty if it did not.
ALTER TABLE repos ADD COLUMN trouble TEXT NOT NULL DEFAULT '';
ALTER TABLE pulls ADD COLUMN trouble TEXT NOT NULL DEFAULT '';
CREATE INDEX pulls_in_trouble ON pulls (repo_id) WHERE trouble <> '';
-- The address that the service had when it added the webhook.
ALTER TABLE repos ADD COLUMN hook_base_url TEXT NOT NULL DEFAULT '';
-- The worst of its checks, for lists. Empty if it has no results.
ALTER TABLE pulls ADD COLUMN outcome TEXT NOT NULL DEFAULT '';
