//! Library calls and commands, on a usual input and on one ten times its size.

use std::fmt::Write as _;
use std::hint::black_box;
use std::net::TcpListener;
use std::time::{Duration, Instant};
use std::{collections::BTreeSet, fs};

use aicr_inherit::{Scope, resolve};
use aicr_render::{Forge, Style, checks, summary_comment};
use aicr_results::{Judgement, Review};
use aicr_settings::{assign_ids, drafts_in_file};
use aicr_testkit::TestRepo;
use aicr_testkit::forge::{FakeScene, Scene};
use aicr_testkit::model::{FakeModel, scripted};
use anyhow::{Result, ensure};
use serde_json::{Map, json};

use super::installation::criteria;
use super::measure::{self, median};
use super::{Times, print_growth, print_header, print_row};

pub fn measure() -> Result<()> {
    print_growth("Library call", library(100)?, library(1_000)?);
    let ((usual, _), (tenfold, peak_kib)) = (commands(1)?, commands(10)?);
    print_growth("Command", usual, tenfold);
    print_header(&["Memory", "Peak MiB"]);
    print_row([
        "`review`, 2,000 files".into(),
        (peak_kib / 1_024).to_string(),
    ]);
    Ok(())
}

fn library(count: usize) -> Result<Times> {
    let scopes = ["a", "a/b/c"];
    let file = json!({"settings": scopes.map(|path| json!({"space_path": path, "criteria": criteria(path, count / 2)}))});
    let parse = || assign_ids(drafts_in_file(&file, &|_| Ok(()))?);
    let (settings, scope) = (parse()?, Scope::Repo("a/b/c/api".parse()?));
    let effective = resolve(&settings, &scope);
    let verdicts = effective.enabled_criteria().map(|criterion| {
        let id = criterion.value.id;
        let finding = json!({"criterion_id": id, "path": "a.py", "start_line": 1, "end_line": 1, "severity": "high", "message": "No timeout."});
        (id.get().to_string(), json!({"files_read": 1, "findings": [finding]}))
    });
    let judgement = json!({"overview": "", "risk": "low", "coverage": {"reviewed": ["a.py"]}, "verdicts": Map::from_iter(verdicts)});
    let judgement: Judgement = serde_json::from_value(judgement)?;
    let (review, style) = (
        Review::conclude(&effective, judgement.clone()),
        Style::new(Forge::GitHub),
    );
    Ok(vec![
        time("parse settings", parse),
        time("`resolve`", || resolve(&settings, &scope)),
        time("`Review::conclude`", || {
            Review::conclude(&effective, judgement.clone())
        }),
        time("`checks`", || checks(&review, &style)),
        time("`summary_comment`", || {
            summary_comment(&review, &BTreeSet::new(), &style)
        }),
    ])
}

fn time<T>(name: &str, call: impl Fn() -> T) -> (String, Duration) {
    let once = |_| {
        let started = Instant::now();
        black_box(call());
        started.elapsed()
    };
    (name.to_owned(), median((0..51).map(once).collect()))
}

/// `scale` multiplies the number that each row names.
fn commands(scale: usize) -> Result<(Times, u64)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let model = FakeModel::on(listener, Duration::ZERO, false, |request| {
        scripted(request, None)
    });
    let (wide, long) = (many_files(200 * scale), long_history(1_000 * scale)?);
    for repo in [&wide, &long] {
        repo.write(
            "../few.json",
            json!({"space_path": "a", "criteria": criteria("Few", 10)}).to_string(),
        );
        repo.write(
            "../many.json",
            json!({"space_path": "a", "criteria": criteria("Many", 100 * scale)}).to_string(),
        );
    }
    wide.write("../change.patch", wide.git("diff HEAD~1 HEAD") + "\n");
    let narrowed = (0..100 * scale).map(|n| {
        let paths = [format!("pkg{}/m{n}*", n % 50)];
        json!({"title": format!("Rule {n}"), "description": "Be good.", "enabled": true, "paths": paths, "pattern": (n % 2 == 0).then(|| format!("never{n}"))})
    });
    let usual = many_files(200);
    usual.write(
        "../paths.json",
        json!({"space_path": "a", "criteria": narrowed.collect::<Vec<_>>()}).to_string(),
    );
    let example = |n| {
        format!(
            "[[examples]]\nafter = {{ 'a.py' = 'x = {n}' }}\nexpect = [{{ criterion = 'Many rule 1', verdict = 'pass' }}]\n"
        )
    };
    long.write(
        "../examples.toml",
        (0..20 * scale).map(example).collect::<String>(),
    );
    let scene = many_findings(10_000 * scale);
    let run = |repo: &TestRepo, args: &str, sample| {
        let (cache, mut command) = (tempfile::tempdir()?, repo.command(super::release("aicr")));
        command
            .args(args.split(' '))
            .envs(model.variables())
            .env("AICR_CACHE_DIR", cache.path());
        let measured = measure::measure(command.envs(scene.variables()), sample);
        let _ = fs::remove_file(repo.path().join("aicr.toml"));
        measured
    };
    let (review, backtest) = (
        "review --base HEAD~1 --settings ../few.json",
        format!("backtest --last {} --settings ../few.json", 20 * scale),
    );
    let formats = ["text", "sarif"]
        .map(|format| format!("review --base main --settings ../found.json --format {format}"));
    let ([text, sarif], publish) = (
        &formats,
        format!(
            "review --pr {} --settings ../found.json --format json",
            scene.pull_url()
        ),
    );
    let cases = [
        ("`review`, 10,000 findings", scene.local(), text.as_str()),
        (
            "`review --format sarif`, 10,000 findings",
            scene.local(),
            sarif,
        ),
        ("`review --pr`, 10,000 findings", scene.local(), &publish),
        (
            "`review`, 100 criteria with paths of their own",
            &usual,
            "review --base HEAD~1 --settings ../paths.json",
        ),
        (
            "`eval`, 20 examples",
            &long,
            "eval ../examples.toml --settings ../many.json",
        ),
        (
            "`doctor`, 100 criteria",
            &long,
            "doctor --settings ../many.json",
        ),
        ("`init --add all`, 200 files", &wide, "init --add all"),
        ("`review`, 200 files", &wide, review),
        (
            "`review --patch`, 200 files",
            &wide,
            "review --patch ../change.patch --settings ../few.json",
        ),
        (
            "`review`, 100 criteria",
            &long,
            "review --base HEAD~1 --settings ../many.json",
        ),
        ("`review`, 1,000 commits of history", &long, review),
        ("`backtest`, 20 commits", &long, &backtest),
        (
            "`settings show`, 100 criteria",
            &long,
            "settings show --settings ../many.json",
        ),
    ];
    let time = |(name, repo, args): (&str, _, _)| {
        let walls = (0..3).map(|_| Ok(run(repo, args, false)?.wall));
        Ok((name.to_owned(), median(walls.collect::<Result<_>>()?)))
    };
    Ok((
        cases.into_iter().map(time).collect::<Result<_>>()?,
        run(&wide, review, true)?.peak_kib,
    ))
}

/// The last commit rewrites every fourth of the 200 lines of each file.
fn many_files(count: usize) -> TestRepo {
    let repo = TestRepo::default();
    for edit in ["", " + 1"] {
        for file in 0..count {
            let line = |n| {
                format!(
                    "value_{n} = compute({file}, {n}){}\n",
                    if n % 4 == 0 { edit } else { "" }
                )
            };
            repo.write(
                &format!("pkg{}/m{file}.py", file % 50),
                (0..200).map(line).collect::<String>(),
            );
        }
        repo.commit(&[]);
    }
    repo
}

/// A pull request that adds one file, every line of which matches a pattern.
fn many_findings(count: usize) -> FakeScene {
    let (scene, criterion) = (
        FakeScene::github(),
        json!({"title": "T", "description": "D", "pattern": "BAD", "enabled": true}),
    );
    scene.local().write(
        "../found.json",
        json!({"space_path": "acme", "criteria": [criterion]}).to_string(),
    );
    scene.local().commit(&[]);
    scene.local().git("checkout -q -b topic");
    scene.local().commit(&[(
        "a.py",
        &(0..count)
            .map(|n| format!("call(BAD, {n})\n"))
            .collect::<String>(),
    )]);
    scene.open();
    scene
}

/// Each commit, by one of 20 authors, rewrites one line of one of 20 files.
fn long_history(commits: usize) -> Result<TestRepo> {
    let (repo, mut stream, mut files) =
        (TestRepo::default(), String::new(), vec![vec![0; 100]; 20]);
    for n in 0..commits {
        let (author, name) = (n % 19, n % 20);
        let Some(lines) = files.get_mut(name) else {
            continue;
        };
        lines
            .get_mut(n / 20 % 100)
            .into_iter()
            .for_each(|line| *line = n);
        let text: String = lines
            .iter()
            .enumerate()
            .map(|(at, n)| format!("value_{at} = {n}\n"))
            .collect();
        let time = 1_700_000_000 + n;
        writeln!(
            stream,
            "commit refs/heads/main\ncommitter A{author} <a{author}@example.com> {time} +0000\ndata 0"
        )?;
        writeln!(
            stream,
            "M 644 inline m{name}.py\ndata {}\n{text}",
            text.len()
        )?;
    }
    repo.write("../stream", stream);
    let stream = fs::File::open(repo.path().join("../stream"))?;
    ensure!(
        repo.command("git")
            .args(["fast-import", "--quiet"])
            .stdin(stream)
            .status()?
            .success()
    );
    repo.git("reset -q --hard");
    Ok(repo)
}
