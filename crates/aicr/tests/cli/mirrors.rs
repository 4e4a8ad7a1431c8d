//! The local copy that `--pr` reviews from.

use std::fs;
use std::path::{Path, PathBuf};

use aicr_testkit::forge::{FakeScene, Scene};
use aicr_testkit::model::FakeModel;

use crate::conformance::{open, publish, succeeds};
use crate::support::*;

const FINDING: &str = "would set check aicr_Pattern_1 to failure";

/// An open pull request with one fault.
struct Pull {
    scene: FakeScene,
    model: FakeModel,
}

impl Pull {
    fn open(scene: FakeScene) -> Self {
        open(&scene, &[("a.py", "BAD\n")]);
        Self {
            scene,
            model: FakeModel::flagging("WRONG"),
        }
    }

    fn command(&self) -> std::process::Command {
        publish(&self.scene, &self.model, "--dry-run")
    }

    #[track_caller]
    fn assert_finds_the_fault(&self) {
        assert_contains(&succeeds(&mut self.command()), FINDING);
    }

    fn mirror(&self) -> PathBuf {
        let mirrors = self.scene.local().home().join(".cache/aicr/mirrors");
        let first = fs::read_dir(mirrors).unwrap().next();
        first.unwrap().unwrap().path()
    }

    /// The file that holds an object in the mirror.
    fn object(&self, revision: &str) -> PathBuf {
        let id = self.scene.local().git(&format!("rev-parse {revision}"));
        let (folder, name) = id.split_at(2);
        self.mirror().join("objects").join(folder).join(name)
    }
}

fn garble(path: &Path) {
    let _ = fs::remove_file(path);
    fs::write(path, "[garbage").unwrap();
}

#[test]
fn a_damaged_mirror_heals_at_once() {
    let pull = Pull::open(FakeScene::github());
    succeeds(&mut pull.command());
    let mirror = pull.mirror();
    let accidents: [&dyn Fn(); 9] = [
        &|| fs::remove_file(mirror.join("HEAD")).unwrap(),
        &|| fs::remove_dir_all(mirror.join("objects")).unwrap(),
        &|| fs::remove_dir_all(mirror.join("refs")).unwrap(),
        &|| garble(&mirror.join("config")),
        &|| garble(&mirror.join("packed-refs")),
        &|| garble(&mirror.join("refs/aicr/pull-1")),
        &|| garble(&pull.object("topic")),
        &|| garble(&pull.object("topic:a.py")),
        &|| fs::remove_file(pull.object("main:aicr.toml")).unwrap(),
    ];
    for (index, accident) in accidents.iter().enumerate() {
        accident();
        let run = run(&mut pull.command());
        assert!(run.out.contains(FINDING), "accident {index}: {run}");
    }
}

#[test]
fn damage_that_shows_only_in_reading_fails_one_review_and_heals_for_the_next() {
    let pull = Pull::open(FakeScene::github());
    succeeds(&mut pull.command());
    garble(&pull.object("main:aicr.toml"));

    run(&mut pull.command()).refuses("`git cat-file` failed");
    pull.assert_finds_the_fault();
}

#[test]
fn a_mirror_is_packed_although_the_user_has_turned_that_off() {
    let pull = Pull::open(FakeScene::github());
    let local = pull.scene.local();
    let settings = [
        "gc.auto 0",
        "maintenance.auto false",
        "fetch.unpackLimit 1",
        "gc.autoPackLimit 2",
        "gc.autoDetach false",
    ];
    for setting in settings {
        local.git(&format!("config --global {setting}"));
    }
    for version in 0..5 {
        local.commit(&[("b.py", &version.to_string())]);
        pull.scene.push();
        succeeds(&mut pull.command());
    }
    let files = fs::read_dir(pull.mirror().join("objects/pack")).unwrap();
    let packs = files
        .flatten()
        .filter(|file| file.path().extension().unwrap() == "pack")
        .count();
    assert!(packs <= 3, "{packs} packs");
}

#[test]
fn a_sha_256_repository_is_reviewed() {
    let scene = FakeScene::github();
    fs::remove_dir_all(scene.local().path().join(".git")).unwrap();
    scene.local().git("init -q -b main --object-format=sha256");
    let pull = Pull::open(scene);
    pull.assert_finds_the_fault();

    // A mirror with the wrong hash is replaced.
    let mirror = pull.mirror();
    fs::remove_dir_all(&mirror).unwrap();
    pull.scene
        .local()
        .git(&format!("init -q --bare {}", mirror.display()));
    pull.assert_finds_the_fault();

    let local = run(&mut aicr(pull.scene.local(), "review --format json"));
    assert_eq!(local.places(PATTERN), ["a.py:1"]);
}

#[test]
fn git_settings_in_the_environment_reach_the_fetch() {
    let pull = Pull::open(FakeScene::github());
    let settings = [
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "fetch.unpackLimit"),
        ("GIT_CONFIG_VALUE_0", "1"),
    ];
    assert_contains(&succeeds(pull.command().envs(settings)), FINDING);
    assert!(
        !pull.object("topic").exists(),
        "the fetch was not kept as a pack"
    );
}
