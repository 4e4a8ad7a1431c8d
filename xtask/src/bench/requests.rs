//! Each route, page and managing command of the service, at one size.

use aicr_testkit::Reply;
use aicr_testkit::forge::Scene;
use aicr_testkit::service::{ADMIN_KEY, FORM};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::installation::{Installation, criteria, stored_repo};
use super::measure::{self, Timing};

const ATTEMPTS_PER_REQUEST: usize = 9;
const ATTEMPTS_PER_COMMAND: usize = 3;

const SPACE: &str = "space_path=acme";
const MANY_CRITERIA: &str = "repo_path=acme/p1/s1";
const MANY_FINDINGS: &str = "repo_path=acme/live/r1";
const FAILED_CHECKS: &str = "repo_path=acme/live/r2";

/// `scale` multiplies 100 criteria, 50 findings and 10 failed checks with 10 findings each.
pub fn time_all(installation: &Installation, scale: usize) -> Result<Vec<Timing>> {
    let setting = json!({"criteria": criteria("Many", 100 * scale)});
    installation.put(&format!("settings?{MANY_CRITERIA}"), setting);
    let faults: String = (0..50 * scale)
        .map(|n| format!("call(WRONG, {n})\n"))
        .collect();
    installation.review(1, 1, &faults);

    let mut bench = Bench {
        installation,
        scale,
        timings: vec![],
    };
    let backtest = bench.start_backtest()?;
    bench.api_reads(&backtest)?;
    bench.pages(&backtest)?;
    bench.insights_and_merges()?;
    bench.commands()?;
    let failing = bench.fail_checks()?;
    bench.settings_writes()?;
    bench.onboarding_writes()?;
    bench.result_writes(&failing)?;
    bench.administration_writes()?;
    installation.put(&format!("settings?{FAILED_CHECKS}"), json!({}));
    Ok(bench.timings)
}

struct Bench<'a> {
    installation: &'a Installation,
    scale: usize,
    timings: Vec<Timing>,
}

impl Bench<'_> {
    /// Gives its path.
    fn start_backtest(&self) -> Result<String> {
        let path = format!("backtests?{MANY_FINDINGS}");
        let backtest = self.installation.api.post(&path, draft_criterion()).ok();
        let id = backtest.get("id").context("no id")?;
        Ok(format!("backtests/{id}?{MANY_FINDINGS}"))
    }

    fn api_reads(&mut self, backtest: &str) -> Result<()> {
        let paths = [
            format!("repos?{SPACE}"),
            format!("prs?{SPACE}"),
            format!("audit?{SPACE}"),
            format!("audit?{SPACE}&query=nothing"),
            format!("users?{SPACE}"),
            format!("connectors?{SPACE}"),
            format!("settings/export?{SPACE}"),
            format!("prs?{SPACE}&query=change+999"),
            format!("prs?{SPACE}&risk=high"),
            format!("prs?{SPACE}&sort=number"),
            format!("prs?{SPACE}&state=merged"),
            format!("prs?{SPACE}&page=100"),
            format!("prs?{SPACE}/p7"),
            format!("pullreqs/1/review?{MANY_FINDINGS}"),
            format!("pullreqs/1/overview?{MANY_FINDINGS}"),
            format!("pullreqs/1/runs?{MANY_FINDINGS}"),
            format!("repos?{SPACE}&query=s999"),
            "repos/find?repo_identifier=acme/s99".to_owned(),
            format!("settings?{MANY_CRITERIA}&recursive=true"),
            format!("settings/versions?{MANY_CRITERIA}"),
            backtest.to_owned(),
            "keys".to_owned(),
            "metrics".to_owned(),
            "health".to_owned(),
            "ready".to_owned(),
        ];
        let api = &self.installation.api;
        for path in paths {
            self.time(&format!("GET {path}"), |_| api.get(&path))?;
        }
        Ok(())
    }

    fn pages(&mut self, backtest: &str) -> Result<()> {
        let paths = [
            format!("/start?{SPACE}"),
            format!("/pulls?{SPACE}"),
            format!("/repos?{SPACE}"),
            format!("/connectors?{SPACE}"),
            format!("/people?{SPACE}"),
            format!("/audit?{SPACE}"),
            format!("/settings?{SPACE}"),
            format!("/settings?{MANY_CRITERIA}"),
            format!("/settings/history?{MANY_CRITERIA}"),
            format!("/insights?{MANY_CRITERIA}"),
            format!("/results/1?{MANY_FINDINGS}"),
            format!("/{backtest}"),
            "/".to_owned(),
            "/keys".to_owned(),
            "/sign-in".to_owned(),
        ];
        let browser = self.installation.node.pages(ADMIN_KEY);
        for path in paths {
            self.time(&format!("GET {path}"), |_| browser.get(&path))?;
        }
        Ok(())
    }

    /// A filter that few rows or none pass makes the longest search.
    fn insights_and_merges(&mut self) -> Result<()> {
        let criteria = self.installation.criteria_in_insights();
        let id = criteria.first().context("no criterion")?;
        let criterion = format!("criterion_id={id}");
        let one_repo = "repo_path=acme/p7/s7";
        let paths = [
            format!("insights?{SPACE}"),
            format!("insights?{SPACE}&limit=100"),
            format!("insights?{SPACE}&page=500"),
            format!("insights?{SPACE}/p7"),
            format!("insights?{one_repo}"),
            format!("insights/findings?{SPACE}&{criterion}"),
            format!("insights/findings?{SPACE}&{criterion}&page=100"),
            format!("insights/findings?{SPACE}&{criterion}&fate=dismissed"),
            format!("insights/findings?{SPACE}/p7&{criterion}"),
            format!("insights/findings?{SPACE}/p7&{criterion}&fate=dismissed"),
            format!("insights/findings?{one_repo}&{criterion}"),
            format!("insights/pulls?{SPACE}&{criterion}"),
            format!("insights/pulls?{SPACE}&{criterion}&group=bypassed"),
            format!("insights/pulls?{one_repo}&{criterion}"),
            format!("merges?{SPACE}"),
            format!("merges?{SPACE}&page=100"),
            format!("merges?{SPACE}&outcome=bypassed"),
            format!("merges?{SPACE}&{criterion}&until=20d"),
            format!("merges?{SPACE}/p7"),
            format!("merges?{one_repo}"),
            format!("merges?{one_repo}&{criterion}&outcome=passed"),
        ];
        let api = &self.installation.api;
        let insights = api.get(&format!("insights?{SPACE}")).ok();
        let judged = insights.pointer("/3/reviews").and_then(Value::as_u64);
        ensure!(judged >= Some(29), "the copied tallies are not read");
        let browser = self.installation.node.pages(ADMIN_KEY);
        for path in paths {
            self.time(&format!("GET {path}"), |_| api.get(&path))?;
            let page = format!("/{path}");
            self.time(&format!("GET {page}"), |_| browser.get(&page))?;
        }
        let examples = format!("insights/examples?{SPACE}&{criterion}");
        let csv = format!("merges?{SPACE}/p7&format=csv");
        for path in [examples, csv] {
            self.time(&format!("GET {path}"), |_| api.get(&path))?;
        }
        Ok(())
    }

    fn commands(&mut self) -> Result<()> {
        let Installation {
            api,
            node,
            scene,
            database,
        } = self.installation;
        let export = api.get(&format!("settings/export?{SPACE}")).ok();
        scene.local().write("../all.json", export.to_string());

        self.command("admin users", "")?;
        self.command("settings export", "--space-path acme")?;
        self.command("settings apply", "--settings ../all.json")?;
        if database.is_none() {
            self.command(
                "backup",
                &format!("../copy# --data {}", node.data().display()),
            )?;
        }
        Ok(())
    }

    /// Has a pull request fail checks that can be bypassed, and gives their criteria's ids.
    fn fail_checks(&self) -> Result<Vec<Value>> {
        let criterion = |n| {
            json!({
                "title": format!("Fails {n}"),
                "description": "D",
                "pattern": "BAD",
                "enabled": true,
                "bypassable": true,
            })
        };
        let criteria: Value = (0..10 * self.scale).map(criterion).collect();
        let path = format!("settings?{FAILED_CHECKS}");
        let setting = self.installation.put(&path, json!({"criteria": criteria}));
        let faults: String = (0..10).map(|n| format!("BAD {n}\n")).collect();
        self.installation.review(2, 1, &faults);

        let saved = setting.get("criteria").and_then(Value::as_array);
        let saved = saved.context("no criteria")?.iter();
        Ok(saved
            .filter_map(|criterion| criterion.get("id").cloned())
            .collect())
    }

    fn settings_writes(&mut self) -> Result<()> {
        let path = format!("settings?{MANY_CRITERIA}");
        let setting = self.installation.api.get(&path).ok();
        let new_criteria = criteria("New", 100 * self.scale);

        self.write(
            "POST",
            "settings",
            |attempt| json!({"space_path": format!("new/n{attempt}"), "criteria": new_criteria}),
        )?;
        self.write("PUT", &path, |_| setting.clone())?;
        self.write("POST", "settings/preview", |_| setting.clone())?;
        let restore = format!("settings/restore?{MANY_CRITERIA}");
        self.write("POST", &restore, |_| json!({"version": 3}))?;
        self.preview_form()
    }

    fn preview_form(&mut self) -> Result<()> {
        let browser = self.installation.node.pages(ADMIN_KEY);
        let path = format!("/settings?{MANY_CRITERIA}");
        let page = browser.get(&path).text;
        let csrf = hidden_field(&page, "csrf")?;
        let version = hidden_field(&page, "version")?;
        let mut form = format!("csrf={csrf}&version={version}&action=preview");
        for row in 0..100 * self.scale {
            form += &format!("&criteria.{row}.title=Rule+{row}");
            form += &format!("&criteria.{row}.description=Be+good.");
        }
        self.time(&format!("POST {path}"), |_| {
            browser.raw("POST", &path, FORM, &form)
        })
    }

    fn onboarding_writes(&mut self) -> Result<()> {
        let repositories: Value = (0..100 * self.scale as u64).map(stored_repo).collect();
        let status = format!("onboard/status?{SPACE}");
        self.write("POST", &status, |_| json!({"repositories": repositories}))?;
        self.write("POST", "offboard?repo_path=acme/live/r1#", no_body)?;
        self.write("POST", &format!("onboard?{SPACE}"), |attempt| {
            json!({
                "connector_ref": "forge",
                "repositories": [{"repo_path": format!("acme/live/r1{attempt}")}],
            })
        })
    }

    /// Each attempt acts on another of the `failing` criteria.
    fn result_writes(&mut self, failing: &[Value]) -> Result<()> {
        let head = self.installation.scene.local().git("rev-parse pr-2-1");
        let path = |action| format!("pullreqs/1/{action}?{FAILED_CHECKS}");

        let review = self.installation.api.get(&path("review")).ok();
        let finding = |attempt| review.pointer(&format!("/findings/{attempt}/id")).cloned();
        self.write(
            "POST",
            &path("dismiss"),
            |attempt| json!({"finding": finding(attempt), "reason": "Known."}),
        )?;
        self.write(
            "POST",
            &path("undismiss"),
            |attempt| json!({"finding": finding(attempt)}),
        )?;
        self.write(
            "POST",
            &path("bypass"),
            |attempt| json!({"criterion_id": failing.get(attempt), "reason": "Known."}),
        )?;
        self.write("POST", &path("review"), |attempt| {
            let result = json!({"id": failing.get(attempt), "status": "success"});
            json!({"commit_sha": head, "criteria_results": [result]})
        })?;
        self.write(
            "POST",
            &path("overview"),
            |attempt| json!({"commit_sha": head, "content": attempt.to_string(), "risk": "low"}),
        )?;
        self.write("POST", &path("rerun"), no_body)?;
        let backtests = format!("backtests?{MANY_FINDINGS}");
        self.write("POST", &backtests, |_| draft_criterion())
    }

    fn administration_writes(&mut self) -> Result<()> {
        let connector = format!("connectors/c#?{SPACE}");
        self.write("PUT", &connector, |_| {
            json!({
                "spec": {"type": "model", "model": "openai/x"},
                "secrets": {"OPENAI_API_KEY": "k"},
            })
        })?;
        self.write("DELETE", &connector, no_body)?;
        self.write("POST", &format!("connectors/default/test?{SPACE}"), no_body)?;

        self.write(
            "PUT",
            "users",
            |attempt| json!({"login": format!("u{attempt}")}),
        )?;
        self.write("PUT", "grants", |attempt| {
            json!({
                "login": format!("u{attempt}"),
                "space_path": "acme",
                "permissions": ["code_repo_view"],
            })
        })?;

        // With these first, the keys that are timed get the ids from 10 to 18.
        for _ in 0..ATTEMPTS_PER_REQUEST {
            self.installation
                .api
                .post("keys", json!({"name": "k"}))
                .ok();
        }
        self.write("POST", "keys", |_| json!({"name": "k"}))?;
        self.write("DELETE", "keys/1#", no_body)?;
        self.write("POST", "rerun?space_path=acme/p7", no_body)
    }

    /// `body` is given the number of the attempt, and `#` in `path` stands for it.
    fn write(&mut self, method: &str, path: &str, body: impl Fn(usize) -> Value) -> Result<()> {
        let Installation { api, node, .. } = self.installation;
        self.time(&format!("{method} {path}"), |attempt| {
            api.send(method, &numbered(path, attempt), body(attempt))
        })?;
        node.wait_until_idle();
        Ok(())
    }

    fn time(&mut self, name: &str, request: impl Fn(usize) -> Reply) -> Result<()> {
        let timing = Timing::of(format!("`{name}`"), ATTEMPTS_PER_REQUEST, |attempt| {
            let Reply {
                status, text, took, ..
            } = request(attempt);
            ensure!((200..300).contains(&status), "{name}: {status}: {text}");
            Ok(took)
        })?;
        self.timings.push(timing);
        Ok(())
    }

    /// `#` in `args` stands for the number of the attempt.
    fn command(&mut self, name: &str, args: &str) -> Result<()> {
        let Installation { node, scene, .. } = self.installation;
        let timing = Timing::of(format!("`aicr {name}`"), ATTEMPTS_PER_COMMAND, |attempt| {
            let mut command = scene.local().command(super::release("aicr"));
            command
                .args(name.split_whitespace())
                .args(numbered(args, attempt).split_whitespace())
                .env("AICR_SERVER", &node.url)
                .env("AICR_KEY", ADMIN_KEY);
            Ok(measure::time(&mut command)?.wall)
        })?;
        self.timings.push(timing);
        Ok(())
    }
}

fn numbered(text: &str, attempt: usize) -> String {
    text.replace('#', &attempt.to_string())
}

fn no_body(_attempt: usize) -> Value {
    Value::Null
}

fn draft_criterion() -> Value {
    json!({"title": "T", "description": "D"})
}

fn hidden_field<'a>(page: &'a str, name: &str) -> Result<&'a str> {
    let missing = || format!("the page has no field `{name}`");
    let start = format!("name=\"{name}\" value=\"");
    let (_, rest) = page.split_once(&start).with_context(missing)?;
    let (value, _) = rest.split_once('"').with_context(missing)?;
    Ok(value)
}
