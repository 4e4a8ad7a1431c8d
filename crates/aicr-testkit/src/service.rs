//! A running `aicr serve`, on SQLite, or on a PostgreSQL of its own if `POSTGRES_BIN` names one's programs.

use std::path::{Path, PathBuf};
use std::{fs, process::Command};

use tempfile::TempDir;

use crate::{Daemon, Http, eventually, free_port, hermetic, unprivileged};

pub const ADMIN_KEY: &str = "the-administrators-key";

pub struct Postgres {
    daemon: Daemon,
    bin: PathBuf,
    home: TempDir,
    port: u16,
}

impl Postgres {
    pub fn from_environment() -> Option<Self> {
        let (bin, home, port) = (
            PathBuf::from(std::env::var_os("POSTGRES_BIN")?),
            tempfile::tempdir().unwrap(),
            free_port(),
        );
        let made = unprivileged(&bin.join("initdb"), home.path())
            .args("-D data -U aicr -A trust -E UTF8 --no-sync".split(' '))
            .output()
            .unwrap();
        assert!(made.status.success(), "{made:?}");
        Some(Self {
            daemon: Self::launch(&bin, home.path(), port),
            bin,
            home,
            port,
        })
    }

    fn launch(bin: &Path, home: &Path, port: u16) -> Daemon {
        let options = format!("-D data -h 127.0.0.1 -p {port} -k /tmp");
        let daemon = Daemon::start(
            unprivileged(&bin.join("postgres"), home).args(options.split(' ')),
            port,
        );
        eventually(
            || {
                hermetic(bin.join("pg_isready"), home)
                    .args(["-h", "127.0.0.1", "-p", &port.to_string()])
                    .output()
                    .unwrap()
                    .status
            },
            |status| status.success(),
        );
        daemon
    }

    pub fn url(&self) -> String {
        format!("postgres://aicr@127.0.0.1:{}/postgres", self.port)
    }

    pub fn tool(&self, name: &str) -> Command {
        hermetic(self.bin.join(name), self.home.path())
    }

    /// With no clean shutdown, so that it has to recover.
    pub fn crash_and_restart(&mut self) {
        self.daemon.stop("SIGQUIT");
        self.daemon = Self::launch(&self.bin, self.home.path(), self.port);
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // On SIGTERM it would wait for its clients to leave.
        self.daemon.stop("SIGINT");
    }
}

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

    pub fn start_with(
        binary: impl AsRef<Path>,
        args: &str,
        prepare: impl FnOnce(&mut Command),
    ) -> Self {
        let (home, port) = (tempfile::tempdir().unwrap(), free_port());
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
        self.daemon = Daemon::start_as_is(&mut self.command, self.port);
        self.wait_until_ready();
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
        let reply = Http::new(&self.url).raw("POST", "/sign-in", FORM, &format!("key={key}"));
        Http::new(&self.url).with(
            "cookie",
            reply.header("set-cookie").split(';').next().unwrap(),
        )
    }

    pub fn metric(&self, name: &str) -> u64 {
        self.admin()
            .get("metrics")
            .text
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
            .unwrap_or(0)
    }

    #[track_caller]
    pub fn wait_until_idle(&self) {
        eventually(
            || {
                self.admin()
                    .get("metrics")
                    .text
                    .lines()
                    .find(|line| line.starts_with("aicr_jobs "))
                    .map(str::to_owned)
            },
            |jobs| jobs.as_deref() == Some("aicr_jobs 0"),
        );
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

pub const FORM: &str = "application/x-www-form-urlencoded";

impl Drop for Node {
    fn drop(&mut self) {
        self.daemon.stop("SIGKILL");
        if std::thread::panicking() {
            self.log()
                .lines()
                .rev()
                .take(15)
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
                .for_each(|line| eprintln!("{line}"));
        }
    }
}
