//! `cargo xtask questions`: whether an author's reply withdraws the findings that it should.
//!
//! Each case's finding is planted by a scripted model. Only the question goes through the relay.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use aicr_testkit::forge::{FakeScene, Scene};
use aicr_testkit::model::{Answer, FakeModel, Prompt, Request, relay};
use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::json;

use crate::tools::{output, release_of_aicr};

#[derive(clap::Args)]
pub struct Args {
    /// Write the requests to `answer` and `verify` in this folder, and wait for their reply files
    #[arg(long, value_name = "DIR")]
    relay: PathBuf,
    /// The `aicr` to test, in place of a new release build
    #[arg(long)]
    binary: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cases {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    /// Whether the finding is right.
    is_true: bool,
    criterion: Rule,
    finding: Planted,
    reply: String,
    #[serde(default)]
    before: BTreeMap<String, String>,
    after: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    title: String,
    description: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Planted {
    path: String,
    line: u32,
    message: String,
}

struct Ending {
    is_withdrawn: bool,
    answer: String,
}

pub fn run(args: Args) -> Result<()> {
    let binary = release_of_aicr(args.binary)?;
    let text = fs::read_to_string(crate::root().join("fixtures/questions.toml"))?;
    let Cases { cases } = toml::from_str(&text)?;
    for part in ["answer", "verify"] {
        fs::create_dir_all(args.relay.join(part))?;
    }
    let endings = thread::scope(|scope| {
        let binary = &binary;
        let folder = &args.relay;
        let start = |case| scope.spawn(move || play(case, binary, folder));
        let threads: Vec<_> = cases.iter().map(start).collect();
        let ended = threads.into_iter().map(|thread| thread.join());
        ended
            .map(|ending| ending.map_err(|_| anyhow!("a case panicked"))?)
            .collect::<Result<Vec<Ending>>>()
    })?;

    for (case, ending) in cases.iter().zip(&endings) {
        let truth = if case.is_true { "true" } else { "false" };
        println!("## {} ({truth})\n\n{}\n", case.name, ending.answer);
    }
    for (is_true, truth) in [(true, "true"), (false, "false")] {
        let own = || {
            cases
                .iter()
                .zip(&endings)
                .filter(|it| it.0.is_true == is_true)
        };
        let withdrawn = own().filter(|(_, ending)| ending.is_withdrawn).count();
        println!(
            "Withdrawn: {withdrawn} of {} {truth} findings",
            own().count()
        );
    }
    Ok(())
}

fn play(case: &Case, binary: &Path, folder: &Path) -> Result<Ending> {
    let scene = FakeScene::github();
    let head = open(&scene, case);
    let planted = case.finding.clone();
    let planting = FakeModel::start(move |request| plant(&planted, request));
    run_job(binary, &scene, &planting)?;
    let is_red = scene.view(&head).states() == ["failure"];
    ensure!(is_red, "the finding of `{}` is on no added line", case.name);

    let place = format!("{}:{}", case.finding.path, case.finding.line);
    scene.reply_as("author", &place, &format!("/aicr {}", case.reply));
    let folder = folder.to_owned();
    // Whoever answers as the verifier must never see the author's words.
    let relayed = FakeModel::start(move |request| match Prompt::read(request).is_verifying {
        true => relay(request, &folder.join("verify")),
        false => relay(request, &folder.join("answer")),
    });
    run_job(binary, &scene, &relayed)?;

    let view = scene.view(&head);
    Ok(Ending {
        is_withdrawn: view.states() == ["success"],
        answer: view.answers().concat(),
    })
}

/// Gives the head of the pull request.
fn open(scene: &FakeScene, case: &Case) -> String {
    let local = scene.local();
    let commit = |files: &BTreeMap<String, String>| {
        for (path, text) in files {
            local.write(path, text);
        }
        local.commit(&[])
    };
    let criterion = json!({
        "id": 1, "enabled": true, "bypassable": true,
        "title": case.criterion.title, "description": case.criterion.description,
    });
    let setting = json!({"repo_path": "acme/api", "criteria": [criterion]});
    local.write("../home/settings.json", setting.to_string());

    commit(&case.before);
    local.git("checkout -q -b topic");
    let head = commit(&case.after);
    scene.open();
    head
}

fn plant(planted: &Planted, request: &Request) -> Answer {
    let prompt = Prompt::read(request);
    if prompt.is_verifying {
        return prompt.rule(|_| true);
    }
    let mut findings = vec![];
    for line in &prompt.added {
        if line.path == planted.path && line.number == planted.line {
            let mut finding = line.finding(1);
            if let Some(message) = finding.get_mut("message") {
                *message = json!(planted.message);
            }
            findings.push(finding);
        }
    }
    Answer::json(prompt.answer(findings))
}

fn run_job(binary: &Path, scene: &FakeScene, model: &FakeModel) -> Result<()> {
    let mut command = scene.local().command(binary);
    command
        .args([
            "review",
            "--pr",
            &scene.pull_url(),
            "--settings",
            "settings.json",
        ])
        .current_dir(scene.local().home())
        .envs(scene.variables())
        .envs(model.variables())
        // Whoever answers may take a while.
        .env("AICR_TIMEOUT_SECONDS", "3600");
    output(&mut command).map(drop)
}
