//! A running `aicr serve`, on SQLite or on a [`Postgres`].

mod postgres;

use std::path::{Path, PathBuf};
use std::{fs, process::Command};

use tempfile::TempDir;

pub use self::postgres::Postgres;
use crate::{Daemon, Http, eventually, free_port, hermetic};

pub const ADMIN_KEY: &str = "the-administrators-key";
/// The content type of a submitted form.
pub const FORM: &str = "application/x-www-form-urlencoded";

/// How much of its log a node prints when a test fails.
const LOG_LINES_SHOWN: usize = 15;

pub struct Node {
    pub url: String,
    pub daemon: Daemon,
    pub home: TempDir,
    command: Command,
    port: u16,
}

impl Node {
    /// `args` are split at spaces.
    pub fn start(binary: impl AsRef<Path>, database: Option<&Postgres>, args: &str) -> Self {
        Self::start_with(binary, args, |command| {
            command.env("AICR_ADMIN_TOKEN", ADMIN_KEY);
            if let Some(database) = database {
                command
                    .env("AICR_DATABASE_URL", database.url())
                    .env("AICR_SECRET_KEY", "shared-by-all-nodes-of-this-test");
            }
        })
    }

    /// `prepare` gives it its keys and anything else that it needs.
    pub fn start_with(
        binary: impl AsRef<Path>,
        args: &str,
        prepare: impl FnOnce(&mut Command),
    ) -> Self {
        let home = tempfile::tempdir().unwrap();
        let port = free_port();
        let mut command = hermetic(binary.as_ref(), home.path());
        let log = fs::File::create(home.path().join("log")).unwrap();
        command
            .args(["serve", "--listen", &format!("127.0.0.1:{port}")])
            .args(args.split_whitespace())
            .env("TMPDIR", home.path());
        prepare(command.stdout(log.try_clone().unwrap()).stderr(log));
        let mut node = Self {
            url: format!("http://127.0.0.1:{port}"),
            daemon: Daemon::start_as_is(&mut command, port),
            home,
            command,
            port,
        };
        node.wait_until_ready();
        node
    }

    /// Kills it, if it still runs, and starts it again.
    pub fn restart(&mut self) {
        self.daemon.stop("SIGKILL");
        // A child that it was just starting holds its port for a moment longer.
        eventually(
            || crate::process::is_listened_on(self.port),
            |is_held| !is_held,
        );
        self.daemon = Daemon::start_as_is(&mut self.command, self.port);
        self.wait_until_ready();
    }

    /// The same, with further arguments from now on.
    pub fn restart_with(&mut self, args: &str) {
        self.command.args(args.split_whitespace());
        self.restart();
    }

    fn wait_until_ready(&mut self) {
        let api = self.api("");
        eventually(
            || api.get("ready").status == 200 || self.daemon.has_ended(),
            |is_settled| *is_settled,
        );
    }

    pub fn api(&self, key: &str) -> Http {
        Http::new(&format!("{}/aicr/v1/", self.url)).with("x-api-key", key)
    }

    pub fn admin(&self) -> Http {
        self.api(ADMIN_KEY)
    }

    /// A client for the pages, signed in with `key`.
    pub fn pages(&self, key: &str) -> Http {
        let client = Http::new(&self.url);
        let reply = client.raw("POST", "/sign-in", FORM, &format!("key={key}"));
        let cookie = reply.header("set-cookie").split(';').next().unwrap();
        client.with("cookie", cookie)
    }

    /// Zero if it has not been counted yet.
    pub fn metric(&self, name: &str) -> u64 {
        self.read_metric(name).unwrap_or(0)
    }

    /// Waits until the queue has no job, whether running or due later.
    #[track_caller]
    pub fn wait_until_idle(&self) {
        eventually(|| self.read_metric("aicr_jobs"), |jobs| *jobs == Some(0));
    }

    fn read_metric(&self, name: &str) -> Option<u64> {
        let metrics = self.admin().get("metrics").text;
        let prefix = format!("{name} ");
        let value = metrics
            .lines()
            .find_map(|line| line.strip_prefix(&prefix))?;
        value.parse().ok()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.home.path().join("log")).unwrap()
    }

    /// All that someone who got hold of the database could read.
    pub fn stored_text(&self, database: Option<&Postgres>) -> String {
        let output = match database {
            Some(postgres) => postgres.tool("pg_dump").arg(postgres.url()).output(),
            None => hermetic("grep", self.home.path())
                .args(["-rah", ""])
                .arg(self.data())
                .output(),
        };
        String::from_utf8_lossy(&output.unwrap().stdout).into_owned()
    }

    pub fn data(&self) -> PathBuf {
        self.home.path().join(".local/share/aicr")
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.daemon.stop("SIGKILL");
        if std::thread::panicking() {
            let log = self.log();
            let skipped = log.lines().count().saturating_sub(LOG_LINES_SHOWN);
            for line in log.lines().skip(skipped) {
                eprintln!("{line}");
            }
        }
    }
}
