//! Headless Chromium, driven as a person would.

use std::process::Command;

use aicr_testkit::{Daemon, Http, eventually, free_port, hermetic};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Browser {
    session: Http,
    _driver: Daemon,
    _home: TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let (port, home) = (free_port(), tempfile::tempdir().unwrap());
        let driver = Daemon::start(
            hermetic("chromedriver", home.path()).arg(format!("--port={port}")),
            port,
        );
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --hide-scrollbars";
        // Chromium will not start as root with its sandbox.
        let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
        let offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
        let args: Vec<&str> = flags
            .split(' ')
            .chain([offline])
            .chain(is_root.then_some("--no-sandbox"))
            .collect();
        let capabilities = json!({"goog:chromeOptions": {"args": args}, "goog:loggingPrefs": {"browser": "ALL"}, "timeouts": {"implicit": 30_000}});
        let mut session = Http::new(&format!("http://127.0.0.1:{port}/session"));
        let id = session
            .post("", json!({"capabilities": {"alwaysMatch": capabilities}}))
            .ok()["value"]["sessionId"]
            .clone();
        session.root += &format!("/{}", id.as_str().unwrap());
        Self {
            session,
            _driver: driver,
            _home: home,
        }
    }

    pub fn open(&self, url: &str) {
        self.session.post("/url", json!({"url": url})).ok();
    }

    pub fn url(&self) -> String {
        self.session.get("/url").ok()["value"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Does something to the last element at `xpath`, again if the page was redrawn meanwhile.
    #[track_caller]
    fn act(&self, xpath: &str, action: &str, body: Value) {
        let attempt = || {
            let element = self
                .session
                .post(
                    "/element",
                    json!({"using": "xpath", "value": format!("({xpath})[last()]")}),
                )
                .ok();
            let id = element["value"]
                .as_object()
                .unwrap()
                .values()
                .next()
                .unwrap()
                .as_str()
                .unwrap()
                .to_owned();
            self.session
                .post(&format!("/element/{id}/{action}"), body.clone())
        };
        eventually(attempt, |reply| !reply.text.contains("stale element")).ok();
    }

    /// Clicks the button, link or option with this text.
    #[track_caller]
    pub fn press(&self, text: &str) {
        self.act(
            &format!("//*[self::button or self::a or self::option][normalize-space() = '{text}']"),
            "click",
            json!({}),
        );
    }

    #[track_caller]
    pub fn fill(&self, name: &str, text: &str) {
        self.act(
            &format!("//*[@name = '{name}' and not(@type = 'hidden')]"),
            "value",
            json!({"text": text}),
        );
    }

    pub fn confirm(&self) {
        self.session.post("/alert/accept", json!({})).ok();
    }

    #[track_caller]
    pub fn expect(&self, text: &str) {
        eventually(
            || {
                self.evaluate("document.body.innerText")
                    .as_str()
                    .unwrap_or_default()
                    .to_owned()
            },
            |shown| shown.contains(text),
        );
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.session
            .post(
                "/execute/sync",
                json!({"script": format!("return {expression}"), "args": []}),
            )
            .json["value"]
            .clone()
    }

    /// Goes to the tab that was opened last, or with `false` back to the first.
    pub fn switch_tab(&self, to_new: bool) {
        let tabs = eventually(
            || self.session.get("/window/handles").ok()["value"].clone(),
            |tabs| tabs[1].is_string(),
        );
        self.session
            .post("/window", json!({"handle": tabs[usize::from(to_new)]}))
            .ok();
    }

    pub fn set_width(&self, width: u32) {
        let metrics =
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.session
            .post(
                "/goog/cdp/execute",
                json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": metrics}),
            )
            .ok();
    }

    /// Script errors, and whatever the content security policy blocked.
    pub fn complaints(&self) -> Vec<Value> {
        let entries = self
            .session
            .post("/se/log", json!({"type": "browser"}))
            .ok()["value"]
            .as_array()
            .unwrap()
            .clone();
        entries
            .into_iter()
            .filter(|entry| entry["level"] == "SEVERE" && entry["source"] != "network")
            .collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session.send("DELETE", "", Value::Null);
    }
}
