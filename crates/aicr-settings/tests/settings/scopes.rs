use std::hash::{BuildHasher, RandomState};

use aicr_settings::{InvalidPath, RepoPath, Scope, SpacePath};

fn space(path: &str) -> SpacePath {
    path.parse().unwrap()
}

fn repo(path: &str) -> Scope {
    Scope::Repo(path.parse().unwrap())
}

#[test]
fn depth_is_bounded() {
    assert_eq!(space("a/b/c").as_str(), "a/b/c");
    assert_eq!(
        "a/b/c/d".parse::<SpacePath>(),
        Err(InvalidPath::SpaceDepth("a/b/c/d".into()))
    );
    assert_eq!(repo("a/b/c/d").path(), "a/b/c/d");
    for path in ["a", "a/b/c/d/e"] {
        assert_eq!(
            path.parse::<RepoPath>(),
            Err(InvalidPath::RepoDepth(path.into()))
        );
    }
}

#[test]
fn odd_segments_are_refused() {
    for path in ["", " / ", "a//b", "a/ /b", "a/./b", "../a"] {
        assert_eq!(
            path.parse::<SpacePath>(),
            Err(InvalidPath::Segment(path.into()))
        );
    }
    for path in ["a\\b", "a\nb"] {
        assert_eq!(
            path.parse::<SpacePath>(),
            Err(InvalidPath::Character(path.into()))
        );
    }
}

#[test]
fn paths_ignore_case_and_padding_and_keep_their_spelling() {
    let typed = space(" /Acme / Pay/ ");
    assert_eq!(typed.to_string(), "Acme/Pay");
    assert_eq!(typed.cmp(&space("acme/pay")), std::cmp::Ordering::Equal);
    assert!(space("a") < space("B"));
    let hasher = RandomState::new();
    let hash = |path: &SpacePath| hasher.hash_one(path);
    assert_eq!(hash(&typed), hash(&space("ACME/PAY")));
    assert_ne!(hash(&typed), hash(&space("acme")));
    assert_ne!(space("é"), space("É"));
}

#[test]
fn a_space_and_a_repository_of_one_path_differ() {
    assert_ne!(Scope::from(space("a/b")), repo("a/b"));
    assert!(!space("a/b").contains(&repo("a/b")));
}

#[test]
fn ancestry_goes_by_whole_segments() {
    let api = repo("acme/payments/api");
    assert_eq!(
        api.ancestors().collect::<Vec<_>>(),
        [space("acme"), space("acme/payments")]
    );
    assert_eq!(api.space(), space("acme/payments"));
    assert_eq!(api.space().account(), space("acme"));
    assert_eq!(space("acme").account(), space("acme"));
    assert!(space("ACME").contains(&api));
    assert!(space("acme").contains(&space("acme").into()));
    assert!(!space("acme/pay").contains(&api));
}
