//! Made-up repositories, each large in one way.

use std::fmt::Write as _;
use std::fs;

use aicr_testkit::TestRepo;
use aicr_testkit::forge::{FakeScene, Scene};
use anyhow::{Result, ensure};

/// The last commit rewrites every fourth of the 200 lines of each file.
pub fn many_files(count: usize) -> TestRepo {
    let repo = TestRepo::default();
    for edit in ["", " + 1"] {
        for file in 0..count {
            let mut text = String::new();
            for line in 0..200 {
                let edit = if line % 4 == 0 { edit } else { "" };
                text += &format!("value_{line} = compute({file}, {line}){edit}\n");
            }
            repo.write(&format!("pkg{}/m{file}.py", file % 50), text);
        }
        repo.commit(&[]);
    }
    repo
}

/// A pull request that adds one file, every line of which says `BAD`.
pub fn many_findings(count: usize) -> FakeScene {
    let scene = FakeScene::github();
    let repo = scene.local();
    repo.commit(&[]);
    repo.git("checkout -q -b topic");
    let text: String = (0..count).map(|n| format!("call(BAD, {n})\n")).collect();
    repo.commit(&[("a.py", &text)]);
    scene.open();
    scene
}

/// Each commit, by one of 19 authors, rewrites one line of one of 20 files.
pub fn long_history(commits: usize) -> Result<TestRepo> {
    const AUTHORS: usize = 19;
    const FILES: usize = 20;
    const LINES: usize = 100;

    let mut stream = String::new();
    // For each file and line, the commit that wrote it last.
    let mut files = [[0; LINES]; FILES];
    for commit in 0..commits {
        let file = commit % FILES;
        let mut text = String::new();
        for (line, value) in files.get_mut(file).into_iter().flatten().enumerate() {
            if line == commit / FILES % LINES {
                *value = commit;
            }
            writeln!(text, "value_{line} = {value}")?;
        }
        let author = commit % AUTHORS;
        let time = 1_700_000_000 + commit;
        writeln!(stream, "commit refs/heads/main")?;
        writeln!(
            stream,
            "committer A{author} <a{author}@example.com> {time} +0000"
        )?;
        writeln!(stream, "data 0")?;
        writeln!(stream, "M 644 inline m{file}.py")?;
        writeln!(stream, "data {}\n{text}", text.len())?;
    }

    let repo = TestRepo::default();
    repo.write("../stream", stream);
    let stream = fs::File::open(repo.path().join("../stream"))?;
    let mut import = repo.command("git");
    import.args(["fast-import", "--quiet"]).stdin(stream);
    ensure!(import.status()?.success(), "`git fast-import` failed");
    repo.git("reset -q --hard");
    Ok(repo)
}
