//! Library calls and commands, on a usual input and on one ten times its size.

use std::collections::BTreeSet;
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;
use std::{fs, path::Path};

use aicr_inherit::{Effective, Scope, resolve};
use aicr_render::{Forge, Style, checks, summary_comment};
use aicr_results::{Judgement, Review};
use aicr_settings::{assign_ids, drafts_in_file};
use aicr_testkit::TestRepo;
use aicr_testkit::forge::{FakeScene, Scene};
use aicr_testkit::model::{FakeModel, scripted};
use anyhow::Result;
use serde_json::{Map, Value, json};

use super::installation::criteria;
use super::measure::{self, Timing};
use super::table::{print_growth, print_header, print_row};
use super::{models, repos};

const ATTEMPTS_PER_CALL: usize = 51;
const ATTEMPTS_PER_COMMAND: usize = 3;
const REVIEW_BY_FEW: &str = "review --base HEAD~1 --settings ../few.json";

pub fn measure() -> Result<()> {
    print_growth("Library call", &library(100)?, &library(1_000)?);

    let usual = Inputs::new(1)?.time_commands()?;
    let tenfold = Inputs::new(10)?;
    print_growth("Command", &usual, &tenfold.time_commands()?);

    print_header(&["Memory", "Peak MiB"]);
    let peak_mib = tenfold.peak_mib_of_wide_review()?;
    print_row(["`review`, 2,000 files".to_owned(), peak_mib.to_string()]);
    Ok(())
}

fn library(criteria_count: usize) -> Result<Vec<Timing>> {
    let setting =
        |path| json!({"space_path": path, "criteria": criteria(path, criteria_count / 2)});
    let file = json!({"settings": [setting("a"), setting("a/b/c")]});
    let parse = || assign_ids(drafts_in_file(&file, &|_| Ok(()))?);
    let settings = parse()?;
    let scope = Scope::Repo("a/b/c/api".parse()?);
    let effective = resolve(&settings, &scope);
    let judgement = one_finding_each(&effective)?;
    let conclude = || Review::conclude(&effective, judgement.clone());
    let review = conclude();
    let style = Style::new(Forge::GitHub);
    let summarise = || summary_comment(&review, &BTreeSet::new(), &style);
    Ok(vec![
        time_call("parse settings", parse)?,
        time_call("`resolve`", || resolve(&settings, &scope))?,
        time_call("`Review::conclude`", conclude)?,
        time_call("`checks`", || checks(&review, &style))?,
        time_call("`summary_comment`", summarise)?,
    ])
}

fn one_finding_each(effective: &Effective) -> Result<Judgement> {
    let mut verdicts = Map::new();
    for criterion in effective.enabled_criteria() {
        let finding = json!({
            "criterion_id": criterion.id,
            "path": "a.py",
            "start_line": 1,
            "end_line": 1,
            "severity": "high",
            "message": "No timeout.",
        });
        let verdict = json!({"files_read": 1, "findings": [finding]});
        verdicts.insert(criterion.id.to_string(), verdict);
    }
    Ok(serde_json::from_value(json!({
        "overview": "",
        "risk": "low",
        "coverage": {"reviewed": ["a.py"]},
        "verdicts": verdicts,
    }))?)
}

fn time_call<T>(name: &str, call: impl Fn() -> T) -> Result<Timing> {
    Timing::of(name, ATTEMPTS_PER_CALL, |_| {
        let started = Instant::now();
        black_box(call());
        Ok(started.elapsed())
    })
}

/// The repositories that the commands run in, each with its settings files beside it.
struct Inputs {
    /// Multiplies the number that each row names.
    scale: usize,
    model: FakeModel,
    many_findings: FakeScene,
    many_files: TestRepo,
    /// 200 files at any scale.
    usual_files: TestRepo,
    long_history: TestRepo,
}

impl Inputs {
    fn new(scale: usize) -> Result<Self> {
        let many_findings = repos::many_findings(10_000 * scale);
        let pattern = json!({"title": "T", "description": "D", "pattern": "BAD", "enabled": true,
            "bypassable": true});
        write_settings(many_findings.local(), "../found.json", json!([pattern]));

        let many_files = repos::many_files(200 * scale);
        write_settings(&many_files, "../few.json", criteria("Few", 10));
        many_files.write("../change.patch", many_files.git("diff HEAD~1 HEAD") + "\n");

        let usual_files = repos::many_files(200);
        let with_paths = (0..100 * scale).map(criterion_with_paths).collect();
        write_settings(&usual_files, "../paths.json", with_paths);

        let long_history = repos::long_history(1_000 * scale)?;
        write_settings(&long_history, "../few.json", criteria("Few", 10));
        write_settings(&long_history, "../many.json", criteria("Many", 100 * scale));
        let examples: String = (0..20 * scale).map(example).collect();
        long_history.write("../examples.toml", examples);

        Ok(Self {
            scale,
            model: models::unlogged(|request| scripted(request, None))?,
            many_findings,
            many_files,
            usual_files,
            long_history,
        })
    }

    fn time_commands(&self) -> Result<Vec<Timing>> {
        let found = |name, args: &str| {
            let args = format!("review --settings ../found.json {args}");
            self.time(name, self.many_findings.local(), &args)
        };
        let wide = |name, args| self.time(name, &self.many_files, args);
        let long = |name, args| self.time(name, &self.long_history, args);
        let publish = format!("--pr {} --format json", self.many_findings.pull_url());
        let backtest = format!("backtest --last {} --settings ../few.json", 20 * self.scale);
        Ok(vec![
            found("`review`, 10,000 findings", "--base main --format text")?,
            found(
                "`review --format sarif`, 10,000 findings",
                "--base main --format sarif",
            )?,
            found("`review --pr`, 10,000 findings", &publish)?,
            self.time(
                "`review`, 100 criteria with paths of their own",
                &self.usual_files,
                "review --base HEAD~1 --settings ../paths.json",
            )?,
            long(
                "`eval`, 20 examples",
                "eval ../examples.toml --settings ../many.json",
            )?,
            long("`doctor`, 100 criteria", "doctor --settings ../many.json")?,
            wide("`init --add all`, 200 files", "init --add all")?,
            wide("`review`, 200 files", REVIEW_BY_FEW)?,
            wide(
                "`review --patch`, 200 files",
                "review --patch ../change.patch --settings ../few.json",
            )?,
            long(
                "`review`, 100 criteria",
                "review --base HEAD~1 --settings ../many.json",
            )?,
            long("`review`, 1,000 commits of history", REVIEW_BY_FEW)?,
            long("`backtest`, 20 commits", &backtest)?,
            long(
                "`settings show`, 100 criteria",
                "settings show --settings ../many.json",
            )?,
        ])
    }

    fn peak_mib_of_wide_review(&self) -> Result<u64> {
        let cache = tempfile::tempdir()?;
        measure::peak_mib(&mut self.command(&self.many_files, REVIEW_BY_FEW, cache.path()))
    }

    fn time(&self, name: &str, repo: &TestRepo, args: &str) -> Result<Timing> {
        Timing::of(name, ATTEMPTS_PER_COMMAND, |_| {
            let cache = tempfile::tempdir()?;
            let time = measure::time(&mut self.command(repo, args, cache.path()))?;
            // Only `init` leaves this file, which would spare its next attempt the work.
            let _ = fs::remove_file(repo.path().join("aicr.toml"));
            Ok(time.wall)
        })
    }

    fn command(&self, repo: &TestRepo, args: &str, cache: &Path) -> Command {
        let mut command = repo.command(super::release("aicr"));
        command
            .args(args.split(' '))
            .envs(self.model.variables())
            .envs(self.many_findings.variables())
            .env("AICR_CACHE_DIR", cache);
        command
    }
}

fn write_settings(repo: &TestRepo, path: &str, criteria: Value) {
    let setting = json!({"space_path": "acme", "criteria": criteria});
    repo.write(path, setting.to_string());
}

/// It covers few files, and every other one is a pattern.
fn criterion_with_paths(number: usize) -> Value {
    let pattern = number.is_multiple_of(2).then(|| format!("never{number}"));
    json!({
        "title": format!("Rule {number}"),
        "description": "Be good.",
        "enabled": true,
        "paths": [format!("pkg{}/m{number}*", number % 50)],
        "pattern": pattern,
    })
}

fn example(number: usize) -> String {
    format!(
        "[[examples]]\n\
         after = {{ 'a.py' = 'x = {number}' }}\n\
         expect = [{{ criterion = 'Many rule 1', verdict = 'pass' }}]\n"
    )
}
