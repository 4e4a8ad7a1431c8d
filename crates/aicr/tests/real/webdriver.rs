//! Headless Chromium, driven as a person would.

use std::process::Command;

use aicr_testkit::{Daemon, Http, eventually, free_port, hermetic};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Types as the Home key.
pub const HOME_KEY: char = '\u{E011}';

/// The field in which WebDriver gives an element's id.
const ELEMENT_ID: &str = "element-6066-11e4-a52e-4f735466cecf";

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub struct Browser {
    session: Http,
    _driver: Daemon,
    _home: TempDir,
}

#[derive(Clone, Copy)]
pub enum Tab {
    First,
    Second,
}

impl Browser {
    pub fn start() -> Self {
        let port = free_port();
        let home = tempfile::tempdir().unwrap();
        let mut chromedriver = hermetic("chromedriver", home.path());
        let driver = Daemon::start(chromedriver.arg(format!("--port={port}")), port);

        let sessions = format!("http://127.0.0.1:{port}/session");
        let request = json!({"capabilities": {"alwaysMatch": capabilities()}});
        let reply = Http::new(&sessions).post("", request).ok();
        let id = reply["value"]["sessionId"].as_str().unwrap();
        Self {
            session: Http::new(&format!("{sessions}/{id}")),
            _driver: driver,
            _home: home,
        }
    }

    pub fn open(&self, url: &str) {
        self.post("/url", json!({"url": url}));
    }

    pub fn url(&self) -> String {
        self.get("/url").as_str().unwrap().to_owned()
    }

    /// Clicks the button, link or option with this text.
    #[track_caller]
    pub fn press(&self, text: &str) {
        let pressable = "//*[self::button or self::a or self::option]";
        let xpath = format!("{pressable}[normalize-space() = '{text}']");
        self.act(&xpath, "click", json!({}));
    }

    /// Types into the field with this name.
    #[track_caller]
    pub fn fill(&self, name: &str, text: &str) {
        let xpath = format!("//*[@name = '{name}' and not(@type = 'hidden')]");
        self.act(&xpath, "value", json!({"text": text}));
    }

    pub fn go_back(&self) {
        self.post("/back", json!({}));
    }

    pub fn forget_cookies(&self) {
        self.session.send("DELETE", "/cookie", Value::Null).ok();
    }

    /// Accepts a dialog.
    pub fn confirm(&self) {
        self.post("/alert/accept", json!({}));
    }

    /// Waits until the page shows `text`.
    #[track_caller]
    pub fn expect(&self, text: &str) {
        eventually(
            || self.evaluate("document.body.innerText"),
            |shown| shown.as_str().is_some_and(|shown| shown.contains(text)),
        );
    }

    /// It does not panic on an error, since a page may be between two loads.
    pub fn evaluate(&self, expression: &str) -> Value {
        let script = json!({"script": format!("return {expression}"), "args": []});
        self.session.post("/execute/sync", script).json["value"].take()
    }

    /// Waits until there are two.
    pub fn switch_to(&self, tab: Tab) {
        let tabs = eventually(|| self.get("/window/handles"), |tabs| tabs[1].is_string());
        self.post("/window", json!({"handle": tabs[tab as usize]}));
    }

    pub fn set_width(&self, width: u32) {
        let command = json!({
            "cmd": "Emulation.setDeviceMetricsOverride",
            "params": {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false},
        });
        self.post("/goog/cdp/execute", command);
    }

    /// Script errors, and whatever the content security policy blocked.
    pub fn complaints(&self) -> Vec<Value> {
        let log = self.post("/se/log", json!({"type": "browser"}));
        let mut entries = log.as_array().unwrap().clone();
        entries.retain(|entry| entry["level"] == "SEVERE" && entry["source"] != "network");
        entries
    }

    /// Does something to the last element at `xpath`, again if the page was redrawn meanwhile.
    #[track_caller]
    fn act(&self, xpath: &str, action: &str, body: Value) {
        let search = json!({"using": "xpath", "value": format!("({xpath})[last()]")});
        let attempt = || {
            let element = self.post("/element", search.clone());
            let id = element[ELEMENT_ID].as_str().unwrap();
            let path = format!("/element/{id}/{action}");
            self.session.post(&path, body.clone())
        };
        eventually(attempt, |reply| !reply.text.contains("stale element")).ok();
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.session.get(path).ok()["value"].take()
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        self.session.post(path, body).ok()["value"].take()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session.send("DELETE", "", Value::Null);
    }
}

fn capabilities() -> Value {
    let mut flags = FLAGS.to_vec();
    // Chromium will not start as root with its sandbox.
    let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
    if is_root {
        flags.push("--no-sandbox");
    }
    json!({
        "goog:chromeOptions": {"args": flags},
        "goog:loggingPrefs": {"browser": "ALL"},
        "timeouts": {"implicit": 30_000},
    })
}
