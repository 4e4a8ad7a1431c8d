//! A look-up gives the repository's answer or an error, and never a false "nothing".
#![cfg(test)]

use std::fs;

use aicr_git::{FileText, GitError, Mirror, Object, Repo, Snapshot, Source, Version};
use aicr_testkit::TestRepo;
use aicr_testkit::forge::{FakeScene, Scene};
use base64::{Engine, prelude::BASE64_STANDARD};

fn sample() -> TestRepo {
    let repo = TestRepo::with_base(&[("a.py", "needle 1\n"), ("lib/b.py", "needle 2\n")]);
    repo.commit(&[("c.py", "other\n")]);
    repo
}

async fn snapshot_of(folder: &std::path::Path) -> Snapshot {
    let repo = Repo::discover(folder).await.unwrap();
    let base = repo.resolve("HEAD~").await.unwrap();
    let head = repo.resolve("HEAD").await.unwrap();
    Snapshot::of_commits(&repo, &base, &head).await.unwrap()
}

fn object_file(repo: &TestRepo, revision: &str) -> std::path::PathBuf {
    let id = repo.git(&format!("rev-parse {revision}"));
    let (folder, name) = id.split_at(2);
    repo.path().join(".git/objects").join(folder).join(name)
}

#[track_caller]
fn assert_failed<T: std::fmt::Debug>(result: Result<T, GitError>) {
    assert!(matches!(result, Err(GitError::Failed { .. })), "{result:?}");
}

#[track_caller]
fn assert_bad_query<T: std::fmt::Debug>(result: Result<T, GitError>) {
    assert!(matches!(result, Err(GitError::BadQuery(_))), "{result:?}");
}

async fn assert_cannot_read_the_library(snapshot: &Snapshot) {
    assert_failed(snapshot.read(Version::Head, "lib/b.py").await);
    assert_failed(snapshot.read_text(Version::Head, "lib/b.py").await);
    assert_failed(snapshot.search("needle", "", 10).await);
    assert_failed(snapshot.search("absent", "lib", 10).await);
}

#[tokio::test]
async fn a_sound_repository_says_what_it_lacks() {
    let repo = sample();
    let snapshot = snapshot_of(&repo.path()).await;
    for path in [
        "absent",
        "lib/absent",
        "a.py/x",
        "*.py",
        "../a.py",
        ":(top)a.py",
    ] {
        assert_eq!(
            snapshot.read(Version::Head, path).await.unwrap(),
            Object::Missing
        );
    }
    assert_eq!(snapshot.search("absent", "", 10).await.unwrap(), []);
    assert_eq!(
        snapshot.search("needle", "*.py", 10).await.unwrap().len(),
        2
    );
    assert_eq!(snapshot.history("absent", 10).await.unwrap(), [""; 0]);
}

#[tokio::test]
async fn a_vanished_repository_answers_nothing() {
    let repo = sample();
    let snapshot = snapshot_of(&repo.path()).await;
    fs::remove_dir_all(repo.path()).unwrap();
    assert_cannot_read_the_library(&snapshot).await;
    assert_failed(snapshot.read(Version::Head, "absent").await);
    assert_failed(snapshot.history("a.py", 10).await);
}

#[tokio::test]
async fn a_lost_or_corrupt_object_is_an_error() {
    for revision in ["HEAD:lib/b.py", "HEAD:lib"] {
        let repo = sample();
        let snapshot = snapshot_of(&repo.path()).await;
        fs::remove_file(object_file(&repo, revision)).unwrap();
        assert_cannot_read_the_library(&snapshot).await;

        fs::write(object_file(&repo, revision), "garbage").unwrap();
        assert_cannot_read_the_library(&snapshot).await;
    }
}

#[tokio::test]
async fn history_with_a_lost_commit_or_tree_is_an_error() {
    for revision in ["main", "main^{tree}", "main:lib"] {
        let repo = sample();
        repo.commit(&[("lib/b.py", "edited\n")]);
        repo.commit(&[]);
        let snapshot = snapshot_of(&repo.path()).await;
        fs::remove_file(object_file(&repo, revision)).unwrap();
        assert_failed(snapshot.history("lib/b.py", 10).await);
    }
}

#[tokio::test]
async fn a_promisor_that_cannot_be_reached_is_an_error() {
    let origin = sample();
    origin.git("config uploadpack.allowFilter true");
    let url = format!("file://{}", origin.path().display());
    origin.git(&format!(
        "clone -q --sparse --filter=blob:none {url} ../clone"
    ));
    let snapshot = snapshot_of(&origin.home().with_file_name("clone")).await;
    fs::remove_dir_all(origin.path()).unwrap();
    assert_cannot_read_the_library(&snapshot).await;
}

#[tokio::test]
async fn a_fault_in_the_question_is_told_from_one_in_the_repository() {
    let repo = sample();
    repo.commit(&[("bundle.js", &"wide ".repeat(1 << 20))]);
    let snapshot = snapshot_of(&repo.path()).await;
    for expression in ["(", "[z-a]", "a\0b", &"a".repeat(200_000), "wide"] {
        assert_bad_query(snapshot.search(expression, "", 10).await);
    }
    for path in ["../x", "/etc", "a\0b"] {
        assert_bad_query(snapshot.search("needle", path, 10).await);
        assert_bad_query(snapshot.history(path, 10).await);
    }
    assert_bad_query(snapshot.search("needle", "*.{py,js}", 10).await);
}

#[tokio::test]
async fn a_file_is_read_by_the_same_rule_as_the_diff() {
    let repo = TestRepo::default();
    repo.write("declared", b"\x8b\xd6\x8e\x7e");
    repo.write("marked", b"\xff\xfea\0\n\0");
    repo.write("unmarked", b"a\0=\0b\0\n\0");
    repo.write("binary", b"\0\x01\x02\x03\0\0\xff");
    repo.commit(&[(
        "pointer",
        "version https://git-lfs.github.com/spec/v1\noid sha256:ab\n",
    )]);
    repo.write(
        ".gitattributes",
        "declared working-tree-encoding=SHIFT-JIS\n",
    );
    repo.git("add .gitattributes");
    repo.git("commit -q -m Declare");
    repo.git("commit -q --allow-empty -m Next");

    let snapshot = snapshot_of(&repo.path()).await;
    let read = async |path| snapshot.read_text(Version::Head, path).await.unwrap();
    assert_eq!(read("declared").await, FileText::Text("禁止".to_owned()));
    assert_eq!(read("marked").await, FileText::Text("a\n".to_owned()));
    assert!(matches!(read("unmarked").await, FileText::Undecodable(_)));
    assert_eq!(read("binary").await, FileText::Binary);
    assert_eq!(read("pointer").await, FileText::LfsPointer);
    assert_eq!(read("absent").await, FileText::Missing);
}

#[tokio::test]
async fn the_current_branch_is_known_unless_head_is_detached() {
    let folder = sample();
    let repo = Repo::discover(&folder.path()).await.unwrap();
    assert_eq!(
        repo.current_branch().await.unwrap().as_deref(),
        Some("topic")
    );
    folder.git("checkout -q --detach");
    assert_eq!(repo.current_branch().await.unwrap(), None);
}

#[tokio::test]
async fn a_mirror_learns_the_hash_from_its_remote() {
    let scene = FakeScene::github();
    let origin = scene.local();
    fs::remove_dir_all(origin.path().join(".git")).unwrap();
    origin.git("init -q -b main --object-format=sha256");
    let url = format!("{}/acme/api.git", scene.forge.server.url());
    let login = format!("user:{}", aicr_testkit::forge::TOKEN);
    let source = Source {
        url: &url,
        authorization: &format!("Basic {}", BASE64_STANDARD.encode(login)),
    };
    let mirror = Mirror::new(origin.home().join("mirror"));
    mirror.fill(&source).await.unwrap();

    let commit = origin.commit(&[("a.py", "fine\n")]);
    let (_, tip) = mirror.fetch(&source, "HEAD", None).await.unwrap();
    assert_eq!(tip.as_str(), commit);
}
