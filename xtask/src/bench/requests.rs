//! Each route, page and managing command of the service, at one size.

use std::time::Duration;

use aicr_testkit::Reply;
use aicr_testkit::forge::Scene;
use aicr_testkit::service::{ADMIN_KEY, FORM};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Times;
use super::installation::{Installation, criteria, stored_repo};
use super::measure::{measure, median};

const SPACE: &str = "space_path=acme";
/// The repositories with many criteria, with many findings, and with checks to bypass.
const MANY: &str = "repo_path=acme/p1/s1";
const FOUND: &str = "repo_path=acme/live/r1";
const FAILED: &str = "repo_path=acme/live/r2";

/// `scale` multiplies 100 criteria, 50 findings and 10 failed checks.
pub fn time_all(installation: &Installation, scale: usize) -> Result<Times> {
    installation.put(
        &format!("settings?{MANY}"),
        json!({"criteria": criteria("Many", 100 * scale)}),
    );
    installation.review(
        1,
        1,
        &(0..50 * scale)
            .map(|n| format!("call(WRONG, {n})\n"))
            .collect::<String>(),
    );
    Ok([
        reads(installation)?,
        commands(installation)?,
        writes(installation, scale)?,
    ]
    .concat())
}

fn reads(installation: &Installation) -> Result<Times> {
    let (api, pages) = (&installation.api, installation.node.pages(ADMIN_KEY));
    let backtest = api
        .post(
            &format!("backtests?{FOUND}"),
            json!({"title": "T", "description": "D"}),
        )
        .ok();
    let backtest = format!("backtests/{}?{FOUND}", backtest.get("id").context("no id")?);
    let lists = [
        "repos",
        "prs",
        "audit",
        "users",
        "connectors",
        "insights",
        "settings/export",
    ];
    let filters = [
        "&query=change+999",
        "&risk=high",
        "&sort=number",
        "&state=merged",
        "&page=100",
        "/p7",
    ];
    let routes = (lists.map(|route| format!("{route}?{SPACE}")).into_iter())
        .chain(filters.map(|filter| format!("prs?{SPACE}{filter}")))
        .chain(["review", "overview", "runs"].map(|route| format!("pullreqs/1/{route}?{FOUND}")))
        .chain([
            format!("repos?{SPACE}&query=s999"),
            format!("settings?{MANY}&recursive=true"),
        ])
        .chain([format!("settings/versions?{MANY}"), backtest.clone()])
        .chain(["keys", "metrics", "health", "ready"].map(str::to_owned));
    let lists = [
        "start",
        "pulls",
        "repos",
        "insights",
        "connectors",
        "people",
        "audit",
        "settings",
    ];
    let addresses = (lists.map(|page| format!("/{page}?{SPACE}")).into_iter())
        .chain(["settings", "settings/history", "insights"].map(|page| format!("/{page}?{MANY}")))
        .chain([format!("/results/1?{FOUND}"), format!("/{backtest}")])
        .chain(["/", "/keys", "/sign-in"].map(str::to_owned));
    let requests = routes
        .map(|path| (api, path))
        .chain(addresses.map(|path| (&pages, path)));
    requests
        .map(|(client, path)| time(format!("GET {path}"), |_| client.get(&path)))
        .collect()
}

fn writes(installation: &Installation, scale: usize) -> Result<Times> {
    let Installation {
        api, node, scene, ..
    } = installation;
    let failing = |n| json!({"title": format!("Fails {n}"), "description": "D", "pattern": "BAD", "enabled": true, "bypassable": true});
    let failing = installation.put(
        &format!("settings?{FAILED}"),
        json!({"criteria": Value::from_iter((0..10 * scale).map(failing))}),
    );
    let id = |n: usize| failing.pointer(&format!("/criteria/{n}/id")).cloned();
    installation.review(2, 1, "BAD\n");
    let (head, setting) = (
        scene.local().git("rev-parse pr-2-1"),
        api.get(&format!("settings?{MANY}")).ok(),
    );
    let (paths, model) = (
        Value::from_iter((0..100 * scale as u64).map(stored_repo)),
        json!({"type": "model", "model": "openai/x"}),
    );

    // In a route, `#` is the number of the attempt.
    let call = |route: &str, body: &dyn Fn(usize) -> Value| {
        let (method, path) = route.split_once(' ').context("no method")?;

        let timed = time(route.to_owned(), |n| {
            api.send(method, &path.replace('#', &n.to_string()), body(n))
        });
        node.wait_until_idle();
        timed
    };
    let none = |_| Value::Null;
    let times = [
        call(
            "POST settings",
            &|n| json!({"space_path": format!("new/n{n}"), "criteria": criteria("New", 100 * scale)}),
        ),
        call(&format!("PUT settings?{MANY}"), &|_| setting.clone()),
        call("POST settings/preview", &|_| setting.clone()),
        call(
            &format!("POST settings/restore?{MANY}"),
            &|_| json!({"version": 3}),
        ),
        preview_form(installation, scale),
        call(
            &format!("POST onboard/status?{SPACE}"),
            &|_| json!({"repositories": paths}),
        ),
        call("POST offboard?repo_path=acme/live/r1#", &none),
        call(
            &format!("POST onboard?{SPACE}"),
            &|n| json!({"connector_ref": "forge", "repositories": [{"repo_path": format!("acme/live/r1{n}")}]}),
        ),
        call(
            &format!("POST pullreqs/1/bypass?{FAILED}"),
            &|n| json!({"criterion_id": id(n), "reason": "Known."}),
        ),
        call(
            &format!("POST pullreqs/1/review?{FAILED}"),
            &|n| json!({"commit_sha": head, "criteria_results": [{"id": id(n), "status": "success"}]}),
        ),
        call(
            &format!("POST pullreqs/1/overview?{FAILED}"),
            &|n| json!({"commit_sha": head, "content": n.to_string(), "risk": "low"}),
        ),
        call(&format!("POST pullreqs/1/rerun?{FAILED}"), &none),
        call(
            &format!("POST backtests?{FOUND}"),
            &|_| json!({"title": "T", "description": "D"}),
        ),
        call(
            &format!("PUT connectors/c#?{SPACE}"),
            &|_| json!({"spec": model, "secrets": {"OPENAI_API_KEY": "k"}}),
        ),
        call(&format!("DELETE connectors/c#?{SPACE}"), &none),
        call(&format!("POST connectors/default/test?{SPACE}"), &none),
        call("PUT users", &|n| json!({"login": format!("u{n}")})),
        call(
            "PUT grants",
            &|n| json!({"login": format!("u{n}"), "space_path": "acme", "permissions": ["code_repo_view"]}),
        ),
        // Twice, so that the ids from 10 to 18 are taken.
        call("POST keys", &|_| json!({"name": "k"}))
            .and_then(|_| call("POST keys", &|_| json!({"name": "k"}))),
        call("DELETE keys/1#", &none),
        call("POST rerun?space_path=acme/p7", &none),
    ];
    installation.put(&format!("settings?{FAILED}"), json!({}));
    times.into_iter().collect()
}

fn preview_form(installation: &Installation, scale: usize) -> Result<(String, Duration)> {
    let (pages, path) = (
        installation.node.pages(ADMIN_KEY),
        format!("/settings?{MANY}"),
    );
    let page = pages.get(&path).text;
    let hidden = |name: &str| {
        page.split(&format!("name=\"{name}\" value=\""))
            .nth(1)?
            .split('"')
            .next()
    };
    let (csrf, version) = hidden("csrf")
        .zip(hidden("version"))
        .context("the page has no form")?;
    let rows = (0..100 * scale)
        .map(|row| format!("&criteria.{row}.title=Rule+{row}&criteria.{row}.description=Be+good."));
    let form = format!(
        "csrf={csrf}&version={version}&action=preview{}",
        rows.collect::<String>()
    );
    time(format!("POST {path}"), |_| {
        pages.raw("POST", &path, FORM, &form)
    })
}

fn commands(installation: &Installation) -> Result<Times> {
    let (node, repo) = (&installation.node, installation.scene.local());
    repo.write(
        "../all.json",
        installation
            .api
            .get(&format!("settings/export?{SPACE}"))
            .ok()
            .to_string(),
    );
    let backup = installation
        .database
        .is_none()
        .then(|| format!("backup ../copy# --data {}", node.data().display()));
    let others = [
        "admin users",
        "settings export --space-path acme",
        "settings apply --settings ../all.json",
    ];
    let time = |args: String| {
        let once = |n: usize| {
            let mut command = repo.command(super::release("aicr"));
            command
                .args(args.replace('#', &n.to_string()).split(' '))
                .env("AICR_SERVER", &node.url)
                .env("AICR_KEY", ADMIN_KEY);
            Ok(measure(&mut command, false)?.wall)
        };
        let name = args
            .split(" .")
            .flat_map(|name| name.split(" --"))
            .next()
            .unwrap_or_default();
        Ok((
            format!("`aicr {name}`"),
            median((0..3).map(once).collect::<Result<_>>()?),
        ))
    };
    others
        .map(str::to_owned)
        .into_iter()
        .chain(backup)
        .map(time)
        .collect()
}

fn time(name: String, request: impl Fn(usize) -> Reply) -> Result<(String, Duration)> {
    let once = |attempt| {
        let reply = request(attempt);
        ensure!(
            (200..300).contains(&reply.status),
            "{name}: {}: {}",
            reply.status,
            reply.text
        );
        Ok(reply.took)
    };
    Ok((
        format!("`{name}`"),
        median((0..9).map(once).collect::<Result<_>>()?),
    ))
}
