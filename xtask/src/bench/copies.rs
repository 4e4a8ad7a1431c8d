//! Statements that fill a database with copies of a few real rows, far faster than the service could.

use aicr_insights::{DAY, Measure};

pub const PROJECTS: u64 = 100;
/// The ids of copied rows begin far above those that the service hands out.
const FIRST_COPY: u64 = 1_000_000;
/// The copies are spread over this many days before today, all of which the insights show.
const DAYS: u64 = 29;

/// A table `numbers` whose column `n` counts from 0.
fn numbers(count: u64) -> String {
    format!(
        "WITH RECURSIVE numbers(n) AS (
            SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count})"
    )
}

pub fn repos(count: u64) -> String {
    let numbers = numbers(count);
    let path = format!("'acme/p' || (n % {PROJECTS}) || '/s' || n");
    format!(
        r#"{numbers} INSERT INTO repos
            SELECT {FIRST_COPY} + n, {path}, {path}, connector_id, 'acme/s' || n, 'stored/' || n,
                'hook' || n, 1, 1, 9000000000000, merges_known_until, trouble, hook_base_url
            FROM numbers, repos WHERE id = 1;
        INSERT INTO settings
            SELECT r.id, kind, r.key, version,
                replace(replace(body, '"id":' || s.id, '"id":' || r.id), s.path, r.key)
            FROM repos r, settings s WHERE s.path = 'acme/live/r0' AND r.id >= {FIRST_COPY};
        INSERT INTO setting_versions
            SELECT id, version, body FROM settings WHERE id >= {FIRST_COPY};"#
    )
}

/// Each is a pull request with one run and its facts.
pub fn reviews(count: u64, repos: u64) -> String {
    let numbers = numbers(count);
    let age = format!("(1 + n % {DAYS}) * {DAY} - n");
    format!(
        "{numbers} INSERT INTO pulls (id, repo_id, number, account, repo_key, state, words,
                author_id, source_branch, target_branch, head, created, updated, risk, data,
                subject, base_tip, outcome)
            SELECT {FIRST_COPY} + n, r.id, 1 + n / {repos}, account, r.key,
                CASE n % 10 WHEN 3 THEN 'merged' ELSE state END, words || ' ' || n,
                author_id, source_branch, target_branch, head, created - ({age}), updated - ({age}),
                risk, data, subject, base_tip, outcome
            FROM (SELECT CAST(n AS BIGINT) AS n FROM numbers) AS wide, pulls p, repos r
            WHERE r.id = {FIRST_COPY} + n % {repos} AND p.id = 1;
        INSERT INTO runs (id, pull_id, head, target_branch, state, agent_run_id, started, ended,
                note)
            SELECT p.id, p.id, r.head, r.target_branch, r.state, agent_run_id, started, ended, note
            FROM pulls p, runs r WHERE r.id = 1 AND p.id >= {FIRST_COPY};
        INSERT INTO facts (pull_id, run_id, kind, head, at, body, attachment)
            SELECT r.id, r.id, kind, f.head, at, body, attachment
            FROM runs r, facts f WHERE f.run_id = 1 AND r.id >= {FIRST_COPY} ORDER BY r.id, f.id;"
    )
}

/// The checks and findings of each copied pull request.
pub fn histories() -> String {
    format!(
        "INSERT INTO checks
            SELECT p.id, criterion_id, p.repo_key, p.updated, measures, body
            FROM pulls p, checks c WHERE c.pull_id = 1 AND p.id >= {FIRST_COPY};
        INSERT INTO findings
            SELECT p.id, f.id, criterion_id, p.repo_key, p.updated, fate, body, sketch
            FROM pulls p, findings f WHERE f.pull_id = 1 AND p.id >= {FIRST_COPY};"
    )
}

/// A row for each day of each check in its repository and its project, and for each day of each of
/// `criteria` in the account. All have the same counts, which take no part in the time.
pub fn tallies(criteria: &[u64]) -> String {
    let counts = Measure::ALL.map(Measure::name).join(", ");
    let sample = "(SELECT * FROM tallies ORDER BY day DESC LIMIT 1) AS sample";
    let copied = format!("checks c JOIN pulls p ON p.id = pull_id WHERE p.id >= {FIRST_COPY}");
    let days = format!("criterion_id AS id, c.updated / {DAY} AS on_day");
    let mut script = format!(
        "INSERT INTO tallies SELECT place, id, on_day, {counts} FROM {sample}, (
            SELECT 'repo_path ' || c.repo_key AS place, {days} FROM {copied} UNION
            SELECT 'space_path acme/p' || (repo_id % {PROJECTS}), {days} FROM {copied}) AS places;"
    );
    for id in criteria {
        script += &format!(
            "{} INSERT INTO tallies
                SELECT 'space_path acme', {id}, day - 1 - n, {counts} FROM numbers, {sample};",
            numbers(DAYS)
        );
    }
    script
}

/// One for each copied pull request, since merges outlive the rest.
pub fn merges() -> String {
    format!(
        "INSERT INTO merges
            SELECT p.id, p.repo_id, p.number, p.account, p.repo_key, p.updated, body
            FROM pulls p, merges m WHERE m.id = 1 AND p.id >= {FIRST_COPY};
        INSERT INTO merge_outcomes
            SELECT m.id, criterion_id, outcome, m.account, m.repo_key, m.merged
            FROM merges m, merge_outcomes o WHERE o.id = 1 AND m.id >= {FIRST_COPY};"
    )
}
