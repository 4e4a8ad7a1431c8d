//! On SQLite, or on PostgreSQL if `POSTGRES_BIN` is set.
#![cfg(test)]

use aicr_results::{CommitSha, Digest, Fact, Request, Subject};
use aicr_store::*;
use aicr_testkit::service::Postgres;
use tempfile::TempDir;

struct Database {
    store: Store,
    url: String,
    _postgres: Option<Postgres>,
    _folder: TempDir,
}

async fn open() -> Database {
    let postgres = Postgres::from_environment();
    let folder = tempfile::tempdir().unwrap();
    let file = format!("sqlite://{}", folder.path().join("a b.sqlite").display());
    let url = postgres.as_ref().map_or(file, Postgres::url);
    let store = Store::connect(&url).await.unwrap();
    let mut migration = store.begin_migration().await.unwrap();
    migration.db.drop_old_state().await.unwrap();
    migration.commit().await.unwrap();
    Database {
        store,
        url,
        _postgres: postgres,
        _folder: folder,
    }
}

async fn add_repo(db: &mut Db, key: &str) -> RepoRow {
    add_repo_of_forge(db, key, key).await
}

async fn add_repo_of_forge(db: &mut Db, key: &str, on_forge: &str) -> RepoRow {
    let repo = NewRepo {
        key,
        path: key,
        connector_id: ConnectorId(1),
        identifier: on_forge,
        forge_key: on_forge,
        hook: on_forge,
        next_sweep: 0,
        merges_known_until: 0,
    };
    db.activate_repo(&repo).await.unwrap()
}

fn sha(digit: &str) -> CommitSha {
    digit.repeat(40).parse().unwrap()
}

fn subject(digit: &str) -> Subject {
    Subject::new(sha(digit), Digest::UNKNOWN, Digest::UNKNOWN)
}

/// Its number is also the time at which it is seen.
async fn add_pull(
    db: &mut Db,
    repo: &RepoRow,
    number: u8,
    state: PullState,
    title: &str,
) -> PullRow {
    let seen = SeenPull {
        number: number.into(),
        state,
        title,
        author_id: 1,
        source_branch: "s",
        target_branch: "t",
        data: "{}",
    };
    let added = db.add_pull(repo, &seen, &subject("a"), number.into()).await;
    added.unwrap().unwrap()
}

async fn request(db: &mut Db, repo: &RepoRow, number: u64, request: Request, now: i64) {
    let task = Task::Pull(number);
    db.request_job(repo.id, &task, request, now).await.unwrap();
}

fn with_room() -> Capacity {
    Capacity {
        has_slots: true,
        ..Capacity::default()
    }
}

/// Leases the next job for 100 ms.
async fn lease(db: &mut Db, owner: &str, now: i64) -> Option<Job> {
    let due = db.next_job(now, &with_room()).await.unwrap()?;
    db.lease_job(due.id, owner, now, now + 100).await.unwrap()
}

async fn expire(db: &mut Db, oldest: i64) {
    let horizon = Horizon {
        history: oldest,
        judgements: oldest,
        day: oldest,
    };
    while db.expire(horizon).await.unwrap() {}
}

async fn has_pull(db: &mut Db, repo: &RepoRow, number: u64) -> bool {
    db.pull(repo.id, number).await.unwrap().is_some()
}

#[tokio::test]
async fn data_outlives_a_reopening_and_an_unfinished_write_does_not() {
    let database = open().await;
    let mut db = database.store.write().await.unwrap();
    add_repo(&mut db, "a/kept").await;
    db.commit().await.unwrap();
    let mut db = database.store.write().await.unwrap();
    add_repo(&mut db, "a/lost").await;
    drop(db);
    database.store.close().await;

    let reopened = Store::connect(&database.url).await.unwrap();
    let mut db = reopened.read().await.unwrap();
    assert_eq!(db.count_active_repos("a").await.unwrap(), 1);
}

#[tokio::test]
async fn requests_merge_into_the_greatest() {
    let database = open().await;
    let db = &mut database.store.write().await.unwrap();
    let repo = add_repo(db, "a/b").await;
    for each in [Request::Review, Request::Afresh, Request::Look] {
        request(db, &repo, 7, each, 0).await;
    }
    let job = lease(db, "one", 0).await.unwrap();
    assert_eq!(job.request, Request::Afresh);
    assert!(!job.was_taken_over);
    assert_eq!(db.count_jobs().await.unwrap(), 1);
}

#[tokio::test]
async fn a_lost_lease_is_fenced() {
    let database = open().await;
    let db = &mut database.store.write().await.unwrap();
    let repo = add_repo(db, "a/b").await;
    request(db, &repo, 7, Request::Afresh, 0).await;
    let lost = lease(db, "one", 0).await.unwrap();
    assert!(lease(db, "two", 99).await.is_none());
    let too_soon = db.lease_job(lost.lease.job_id, "two", 99, 200).await;
    assert!(too_soon.unwrap().is_none());

    let heir = lease(db, "two", 100).await.unwrap();
    assert_eq!(heir.request, Request::Afresh);
    assert!(heir.was_taken_over);
    assert!(db.renew_leases("one", 300).await.unwrap().is_empty());
    assert!(!db.advance_job(lost.lease, Request::Look).await.unwrap());
    db.end_lease(&lost, Sequel::Done).await.unwrap();
    assert_eq!(db.renew_leases("two", 300).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_request_during_a_lease_is_served_after_it_however_long_that_is_put_off() {
    let database = open().await;
    let db = &mut database.store.write().await.unwrap();
    let repo = add_repo(db, "a/b").await;
    request(db, &repo, 7, Request::Afresh, 0).await;
    let first = lease(db, "one", 0).await.unwrap();
    request(db, &repo, 7, Request::Review, 50).await;
    db.end_lease(&first, Sequel::Done).await.unwrap();

    let second = lease(db, "one", 50).await.unwrap();
    assert_eq!(second.request, Request::Review);
    db.end_lease(&second, Sequel::Postponed(500)).await.unwrap();
    assert!(lease(db, "one", 499).await.is_none());

    let third = lease(db, "one", 500).await.unwrap();
    assert_eq!(third.request, Request::Review);
    assert_eq!(third.attempts, 1);
    db.end_lease(&third, Sequel::Done).await.unwrap();
    assert_eq!(db.count_jobs().await.unwrap(), 0);
}

#[tokio::test]
async fn a_job_that_waits_for_a_slot_is_looked_at_again_on_the_next_request() {
    let database = open().await;
    let db = &mut database.store.write().await.unwrap();
    let repo = add_repo(db, "a/b").await;
    request(db, &repo, 7, Request::Review, 0).await;
    let job = lease(db, "one", 0).await.unwrap();
    db.end_lease(&job, Sequel::NeedsSlot).await.unwrap();

    let no_slots = Capacity::default();
    assert_eq!(db.next_job(1, &no_slots).await.unwrap(), None);
    let with_slot = db.next_job(1, &with_room()).await.unwrap();
    assert!(with_slot.unwrap().needs_slot);

    request(db, &repo, 7, Request::Look, 1).await;
    let due = db.next_job(1, &no_slots).await.unwrap();
    assert!(!due.unwrap().needs_slot);
}

#[tokio::test]
async fn one_job_at_a_time_writes_on_a_commit() {
    let database = open().await;
    let mut db = database.store.write().await.unwrap();
    let repo = add_repo(&mut db, "a/b").await;
    request(&mut db, &repo, 1, Request::Look, 0).await;
    request(&mut db, &repo, 2, Request::Look, 50).await;
    let first = lease(&mut db, "one", 0).await.unwrap();
    let second = lease(&mut db, "two", 50).await.unwrap();
    db.commit().await.unwrap();

    let take = async |job: &Job, digit: &str, now: i64| {
        let mut db = database.store.write().await.unwrap();
        let is_taken = db.take_commit(job, &sha(digit), now).await.unwrap();
        if is_taken {
            db.commit().await.unwrap();
        }
        is_taken
    };
    assert!(take(&first, "a", 50).await);
    assert!(!take(&second, "a", 99).await);
    assert!(take(&second, "b", 99).await);
    assert!(take(&second, "a", 100).await, "the first lease has run out");
}

#[tokio::test]
async fn a_busy_repository_does_not_starve_a_quiet_one() {
    let database = open().await;
    let db = &mut database.store.write().await.unwrap();
    let busy = add_repo(db, "a/busy").await;
    let quiet = add_repo(db, "a/quiet").await;
    for number in 1..=3_u8 {
        request(db, &busy, number.into(), Request::Look, number.into()).await;
    }
    request(db, &quiet, 9, Request::Look, 9).await;

    let mut order = vec![];
    while let Some(job) = lease(db, "node", 10).await {
        order.push(job.task.number());
    }
    assert_eq!(order, [1, 9, 2, 3]);
}

#[tokio::test]
async fn lists_go_by_whole_segments_and_take_text_literally() {
    let database = open().await;
    let db = &mut database.store.write().await.unwrap();
    for (number, key, state, title) in [
        (1, "a/pay/x", PullState::Open, "100% Ünï\0"),
        (2, "a/pay/y", PullState::Merged, "100x"),
        (3, "a/pay-x/z", PullState::Open, ""),
        (4, "a/payments/z", PullState::Open, ""),
    ] {
        let repo = add_repo(db, key).await;
        add_pull(db, &repo, number, state, title).await;
    }
    for (space, title, expected) in [
        ("a/pay", None, vec![2, 1]),
        ("a", None, vec![4, 3, 2]),
        ("a", Some("0% ü"), vec![1]),
        ("a", Some("100_"), vec![]),
    ] {
        let filter = PullFilter {
            states: &[PullState::Open, PullState::Merged],
            title,
            source_branch: None,
            target_branch: None,
            author_id: None,
            risk: None,
            order: PullOrder::Updated,
            is_ascending: false,
        };
        let window = Window { skip: 0, take: 3 };
        let found = db.pulls(space, &filter, window).await.unwrap();
        let numbers: Vec<u64> = found.iter().map(|it| it.pull.number).collect();
        assert_eq!(numbers, expected, "{space} {title:?}");
    }
}

#[tokio::test]
async fn retention_spares_the_runs_of_an_open_pull_requests_head() {
    let database = open().await;
    let db = &mut database.store.write().await.unwrap();
    let repo = add_repo(db, "a/b").await;
    let merged = add_pull(db, &repo, 2, PullState::Merged, "").await;
    let before_push = add_pull(db, &repo, 1, PullState::Open, "").await;
    let after_push = PullRow {
        subject: subject("b"),
        ..before_push.clone()
    };
    db.update_record(&after_push).await.unwrap();
    for pull in [&merged, &before_push, &after_push] {
        let began = Fact::Began {
            subject: pull.subject.clone(),
            is_afresh: false,
        };
        let run_id = db.start_run(pull, "", 1).await.unwrap();
        let fact = NewFact {
            run_id: Some(run_id),
            ..began.into()
        };
        db.add_fact(pull.id, fact, 1).await.unwrap();
    }
    db.save_judgement("a", "key", "old", 1).await.unwrap();
    assert_eq!(db.judgement("b", "key").await.unwrap(), None);

    expire(db, 10).await;
    let runs = db.runs(after_push.id, 9).await.unwrap();
    let heads: Vec<_> = runs.into_iter().map(|run| run.head).collect();
    assert_eq!(heads, [sha("b")]);
    let facts = db.facts(after_push.id, &sha("a"), None).await.unwrap();
    let heads: Vec<_> = facts.iter().map(|fact| fact.body.head()).collect();
    assert_eq!(heads, [Some(&sha("b"))]);
    assert!(!has_pull(db, &repo, 2).await);
    assert_eq!(db.judgement("a", "key").await.unwrap(), None);
}

#[tokio::test]
async fn the_open_pull_requests_of_a_retired_repository_expire() {
    let database = open().await;
    let db = &mut database.store.write().await.unwrap();
    let retired = add_repo(db, "a/b").await;
    add_pull(db, &retired, 5, PullState::Open, "").await;
    let successor = add_repo_of_forge(db, "a/b", "other").await;
    add_pull(db, &successor, 5, PullState::Open, "").await;

    expire(db, 1).await;
    assert!(has_pull(db, &retired, 5).await, "it expired too soon");
    expire(db, 10).await;
    assert!(!has_pull(db, &retired, 5).await, "it never expires");
    assert!(has_pull(db, &successor, 5).await, "the successor's expired");
}
