-- {id} is a key that counts up. {path} is a lower-case path that sorts byte by byte.
-- Times are Unix milliseconds, flags are 0 or 1, and no column is null.

CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL);
INSERT INTO counters VALUES ('criterion', 0), ('setting', 0);

CREATE TABLE principals (
    id {id},
    -- The account of a service account; empty for a person.
    account TEXT NOT NULL,
    login TEXT NOT NULL,
    email TEXT NOT NULL,
    forge_login TEXT NOT NULL,
    -- The issuer and subject under which they sign in through OpenID Connect.
    subject TEXT NOT NULL,
    is_admin BIGINT NOT NULL,
    is_disabled BIGINT NOT NULL,
    UNIQUE (account, login)
);
CREATE UNIQUE INDEX principals_by_subject ON principals (subject) WHERE subject <> '';

CREATE TABLE keys (
    id {id},
    principal_id BIGINT NOT NULL REFERENCES principals,
    hash TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    is_session BIGINT NOT NULL,
    -- The key that a session was opened with, or 0.
    parent_id BIGINT NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    is_revoked BIGINT NOT NULL
);
CREATE INDEX keys_by_principal ON keys (principal_id);

CREATE TABLE grants (
    principal_id BIGINT NOT NULL REFERENCES principals,
    space {path} NOT NULL,
    permission TEXT NOT NULL,
    PRIMARY KEY (principal_id, space, permission)
);
CREATE INDEX grants_by_space ON grants (space);

CREATE TABLE connectors (
    id {id},
    space {path} NOT NULL,
    name TEXT NOT NULL,
    spec TEXT NOT NULL,
    sealed_secrets TEXT NOT NULL,
    UNIQUE (space, name)
);

CREATE TABLE settings (
    id BIGINT PRIMARY KEY,
    kind TEXT NOT NULL,
    path {path} NOT NULL,
    version BIGINT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (path, kind)
);
CREATE TABLE setting_versions (
    setting_id BIGINT NOT NULL REFERENCES settings,
    version BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (setting_id, version)
);

CREATE TABLE repos (
    id {id},
    key {path} NOT NULL UNIQUE,
    path TEXT NOT NULL,
    connector_id BIGINT NOT NULL,
    identifier TEXT NOT NULL,
    -- The forge's host and the identifier.
    forge_key TEXT NOT NULL,
    -- Names its webhook, whose secret is derived from it.
    hook TEXT NOT NULL UNIQUE,
    is_active BIGINT NOT NULL,
    has_trigger BIGINT NOT NULL,
    next_sweep BIGINT NOT NULL
);
CREATE UNIQUE INDEX repos_by_forge ON repos (forge_key) WHERE is_active = 1;
CREATE INDEX repos_by_sweep ON repos (next_sweep) WHERE is_active = 1;

CREATE TABLE pulls (
    id {id},
    repo_id BIGINT NOT NULL REFERENCES repos,
    number BIGINT NOT NULL,
    account TEXT NOT NULL,
    repo_key {path} NOT NULL,
    state TEXT NOT NULL,
    -- The title in lower case, for searching.
    words TEXT NOT NULL,
    author_id BIGINT NOT NULL,
    source_branch TEXT NOT NULL,
    target_branch TEXT NOT NULL,
    head TEXT NOT NULL,
    created BIGINT NOT NULL,
    updated BIGINT NOT NULL,
    -- The head and target that need no further review.
    settled TEXT NOT NULL,
    -- The head for which a maintainer allowed MCP tools.
    vouched TEXT NOT NULL,
    -- The latest run with results, or 0.
    run_id BIGINT NOT NULL,
    risk TEXT NOT NULL,
    risk_head TEXT NOT NULL,
    data TEXT NOT NULL,
    UNIQUE (repo_id, number)
);
CREATE INDEX pulls_by_update ON pulls (account, state, updated, id, repo_key, author_id, risk, source_branch, target_branch, words);
CREATE INDEX pulls_by_risk ON pulls (account, state, risk, updated, id, repo_key);
CREATE INDEX pulls_by_creation ON pulls (account, state, created, id, repo_key);
CREATE INDEX pulls_by_number ON pulls (account, state, number, id, repo_key);
CREATE INDEX pulls_by_repo ON pulls (repo_key, state);
CREATE TABLE overviews (pull_id BIGINT PRIMARY KEY REFERENCES pulls ON DELETE CASCADE, body TEXT NOT NULL);

CREATE TABLE runs (
    id {id},
    pull_id BIGINT NOT NULL REFERENCES pulls ON DELETE CASCADE,
    head TEXT NOT NULL,
    target_branch TEXT NOT NULL,
    state TEXT NOT NULL,
    -- Whether the forge may still show it as pending, or not show its results.
    is_open BIGINT NOT NULL,
    -- A digest of the settings that it ran under.
    basis TEXT NOT NULL,
    agent_run_id TEXT NOT NULL,
    started BIGINT NOT NULL,
    ended BIGINT NOT NULL,
    -- Its progress, or why it failed.
    note TEXT NOT NULL
);
CREATE INDEX runs_by_pull ON runs (pull_id, id);
CREATE INDEX runs_by_start ON runs (started);
CREATE TABLE results (run_id BIGINT PRIMARY KEY REFERENCES runs ON DELETE CASCADE, body TEXT NOT NULL);

-- One row for each pull request with work to do, so two workers never have the same one.
CREATE TABLE jobs (
    id {id},
    repo_id BIGINT NOT NULL REFERENCES repos,
    number BIGINT NOT NULL,
    -- A merge-queue commit as JSON, or empty.
    queued TEXT NOT NULL,
    -- The strongest request that waits, and the one that is being worked on.
    waiting BIGINT NOT NULL,
    taken BIGINT NOT NULL,
    -- Grows with each request.
    generation BIGINT NOT NULL,
    not_before BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    owner TEXT NOT NULL,
    -- Grows with each lease, and fences a worker that lost its own.
    lease BIGINT NOT NULL,
    lease_until BIGINT NOT NULL,
    was_taken_over BIGINT NOT NULL,
    UNIQUE (repo_id, number, queued)
);
CREATE INDEX jobs_by_lease ON jobs (lease_until, not_before);

CREATE TABLE commands (
    repo_id BIGINT NOT NULL REFERENCES repos,
    comment_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    author TEXT NOT NULL,
    text TEXT NOT NULL,
    -- The results that its author was looking at.
    run_id BIGINT NOT NULL,
    created BIGINT NOT NULL,
    is_done BIGINT NOT NULL,
    PRIMARY KEY (repo_id, comment_id)
);

CREATE TABLE judgements (account TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, created BIGINT NOT NULL, PRIMARY KEY (account, key));
CREATE INDEX judgements_by_age ON judgements (created);

-- An empty spender is the account as a whole.
CREATE TABLE spending (account TEXT NOT NULL, spender TEXT NOT NULL, day BIGINT NOT NULL, tokens BIGINT NOT NULL, PRIMARY KEY (account, day, spender));

CREATE TABLE tallies (
    scope TEXT NOT NULL,
    day BIGINT NOT NULL,
    criterion_id BIGINT NOT NULL,
    reviews BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    errored BIGINT NOT NULL,
    fixed BIGINT NOT NULL,
    bypassed BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    PRIMARY KEY (scope, criterion_id, day)
);

CREATE TABLE audit (id {id}, at BIGINT NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL, account TEXT NOT NULL, space {path} NOT NULL, subject TEXT NOT NULL, detail TEXT NOT NULL);
CREATE INDEX audit_by_account ON audit (account, id);

CREATE TABLE backtests (id {id}, repo_id BIGINT NOT NULL REFERENCES repos, updated BIGINT NOT NULL, body TEXT NOT NULL);
