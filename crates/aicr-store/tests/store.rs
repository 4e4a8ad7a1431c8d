//! On SQLite, or on PostgreSQL if `POSTGRES_BIN` is set.
#![cfg(test)]

use aicr_store::*;
use aicr_testkit::service::Postgres;

async fn open() -> (Store, String, impl Sized) {
    let (postgres, folder) = (Postgres::from_environment(), tempfile::tempdir().unwrap());
    let url = postgres.as_ref().map_or(
        format!("sqlite://{}", folder.path().join("a b.sqlite").display()),
        Postgres::url,
    );
    let store = Store::connect(&url).await.unwrap();
    let migration = store.begin_migration().await.unwrap();
    migration.db.commit().await.unwrap();
    (store, url, (postgres, folder))
}

async fn add_repo(db: &mut Db, key: &str) -> RepoRow {
    db.activate_repo(&NewRepo {
        key,
        path: key,
        connector_id: ConnectorId(1),
        identifier: key,
        forge_key: key,
        hook: key,
        next_sweep: 0,
    })
    .await
    .unwrap()
}

async fn add_pull(db: &mut Db, repo: &RepoRow, number: i64, state: &str, title: &str) -> PullRow {
    let facts = PullFacts {
        number,
        state,
        title,
        author_id: 1,
        source_branch: "s",
        target_branch: "t",
        head: "h",
        data: "{}",
    };
    db.save_pull(repo, &facts, number).await.unwrap()
}

#[tokio::test]
async fn data_outlives_a_reopening_and_an_unfinished_write_does_not() {
    let (store, url, _keep) = open().await;
    for (key, commits) in [("a/kept", true), ("a/lost", false)] {
        let mut db = store.write().await.unwrap();
        add_repo(&mut db, key).await;
        if commits {
            db.commit().await.unwrap();
        }
    }
    store.close().await;
    assert_eq!(
        Store::connect(&url)
            .await
            .unwrap()
            .read()
            .await
            .unwrap()
            .count_active_repos("a")
            .await
            .unwrap(),
        1
    );
}

#[tokio::test]
async fn requests_merge_and_a_lost_lease_is_fenced() {
    let (store, _, _keep) = open().await;
    let mut db = store.write().await.unwrap();
    let repo = add_repo(&mut db, "a/b").await;
    for request in [2, 4, 1] {
        db.request_job(repo.id, 7, "", request, 0).await.unwrap();
    }
    let id = db.next_job(0, 9).await.unwrap().unwrap();
    let first = db.lease_job(id, "one", 0, 100).await.unwrap().unwrap();
    assert_eq!(
        (
            first.taken,
            first.was_taken_over,
            db.next_job(99, 9).await.unwrap()
        ),
        (4, 0, None)
    );
    assert!(db.lease_job(id, "two", 99, 200).await.unwrap().is_none());

    let second = db.lease_job(id, "two", 100, 200).await.unwrap().unwrap();
    assert_eq!((second.taken, second.was_taken_over), (4, 1));
    assert!(
        db.renew_leases("one", 300).await.unwrap().is_empty()
            && !db.advance_job(&first, 0).await.unwrap()
    );
    db.finish_job(&first, None).await.unwrap();
    db.request_job(repo.id, 7, "", 2, 150).await.unwrap();
    db.finish_job(&second, None).await.unwrap();

    let third = db.lease_job(id, "one", 150, 300).await.unwrap().unwrap();
    db.postpone_job(&third, 500).await.unwrap();
    assert_eq!((third.taken, db.next_job(499, 9).await.unwrap()), (2, None));
    let fourth = db.lease_job(id, "one", 500, 600).await.unwrap().unwrap();
    db.finish_job(&fourth, None).await.unwrap();
    assert_eq!(
        (
            fourth.taken,
            fourth.attempts,
            db.count_jobs().await.unwrap()
        ),
        (2, 1, 0)
    );
}

#[tokio::test]
async fn a_busy_repository_does_not_starve_a_quiet_one() {
    let (store, _, _keep) = open().await;
    let mut db = store.write().await.unwrap();
    let (busy, quiet) = (
        add_repo(&mut db, "a/busy").await,
        add_repo(&mut db, "a/quiet").await,
    );
    for number in 1..=9 {
        db.request_job(
            if number < 9 { busy.id } else { quiet.id },
            number,
            "",
            0,
            number,
        )
        .await
        .unwrap();
    }
    let mut order = vec![];
    while let Some(id) = db.next_job(10, 3).await.unwrap() {
        order.push(
            db.lease_job(id, "node", 10, 99)
                .await
                .unwrap()
                .unwrap()
                .number,
        );
    }
    assert_eq!(order, [1, 9, 2, 3]);
}

#[tokio::test]
async fn lists_go_by_whole_segments_and_take_text_literally() {
    let (store, _, _keep) = open().await;
    let mut db = store.write().await.unwrap();
    for (number, (key, state, title)) in (1..).zip([
        ("a/pay/x", "open", "100% Ünï\0"),
        ("a/pay/y", "merged", "100x"),
        ("a/pay-x/z", "open", ""),
        ("a/payments/z", "open", ""),
    ]) {
        let repo = add_repo(&mut db, key).await;
        add_pull(&mut db, &repo, number, state, title).await;
    }
    for (space, title, expected) in [
        ("a/pay", None, vec![2, 1]),
        ("a", None, vec![4, 3, 2]),
        ("a", Some("0% ü"), vec![1]),
        ("a", Some("100_"), vec![]),
    ] {
        let filter = PullFilter {
            states: vec!["open", "merged"],
            title,
            sort: "updated",
            ..PullFilter::default()
        };
        let found = db
            .pulls(space, &filter, Window { skip: 0, take: 3 })
            .await
            .unwrap();
        assert_eq!(
            found
                .iter()
                .map(|(pull, _)| pull.number)
                .collect::<Vec<_>>(),
            expected
        );
    }
}

#[tokio::test]
async fn retention_spares_the_results_of_open_pull_requests() {
    let (store, _, _keep) = open().await;
    let mut db = store.write().await.unwrap();
    let (repo, mut runs) = (add_repo(&mut db, "a/b").await, vec![]);
    for (number, state) in [(1, "open"), (1, "open"), (2, "merged")] {
        let pull_id = add_pull(&mut db, &repo, number, state, "").await.id;
        let run = db
            .start_run(&RunRow {
                pull_id,
                ..RunRow::default()
            })
            .await
            .unwrap();
        db.save_results(&run, "results").await.unwrap();
        runs.push(run.id);
    }
    db.save_judgement("a", "key", "old", 1).await.unwrap();
    assert_eq!(db.judgement("b", "key").await.unwrap(), None);
    while db.expire(10, 10, 10).await.unwrap() {}
    for (run, is_kept) in runs.into_iter().zip([false, true, false]) {
        assert_eq!(db.results(run).await.unwrap().is_some(), is_kept);
    }
    assert!(
        db.pull(repo.id, 2).await.unwrap().is_none()
            && db.judgement("a", "key").await.unwrap().is_none()
    );
}

#[tokio::test]
async fn the_open_pull_requests_of_a_retired_repository_expire() {
    let (store, _, _keep) = open().await;
    let mut db = store.write().await.unwrap();
    let retired = add_repo(&mut db, "a/b").await;
    add_pull(&mut db, &retired, 5, "open", "").await;
    let successor = NewRepo {
        key: "a/b",
        path: "a/b",
        connector_id: ConnectorId(1),
        identifier: "other",
        forge_key: "other",
        hook: "other",
        next_sweep: 0,
    };
    let successor = db.activate_repo(&successor).await.unwrap();
    add_pull(&mut db, &successor, 5, "open", "").await;

    while db.expire(1, 1, 1).await.unwrap() {}
    assert!(
        db.pull(retired.id, 5).await.unwrap().is_some(),
        "it expired too soon"
    );
    while db.expire(10, 10, 10).await.unwrap() {}
    assert!(
        db.pull(retired.id, 5).await.unwrap().is_none(),
        "it never expires"
    );
    assert!(
        db.pull(successor.id, 5).await.unwrap().is_some(),
        "the successor's expired"
    );
}
