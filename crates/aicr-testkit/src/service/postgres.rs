//! A PostgreSQL server of a test's own.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::{Daemon, eventually, free_port, hermetic, unprivileged};

pub struct Postgres {
    daemon: Daemon,
    bin: PathBuf,
    home: TempDir,
    port: u16,
}

impl Postgres {
    /// `None` unless `POSTGRES_BIN` names the folder of its programs.
    pub fn from_environment() -> Option<Self> {
        let bin = PathBuf::from(std::env::var_os("POSTGRES_BIN")?);
        let home = tempfile::tempdir().unwrap();
        let initdb = unprivileged(&bin.join("initdb"), home.path())
            .args("-D data -U aicr -A trust -E UTF8 --no-sync".split(' '))
            .output()
            .unwrap();
        assert!(initdb.status.success(), "{initdb:?}");

        let port = free_port();
        Some(Self {
            daemon: launch(&bin, home.path(), port),
            bin,
            home,
            port,
        })
    }

    pub fn url(&self) -> String {
        format!("postgres://aicr@127.0.0.1:{}/postgres", self.port)
    }

    /// One of its programs, such as `pg_dump`.
    pub fn tool(&self, name: &str) -> Command {
        hermetic(self.bin.join(name), self.home.path())
    }

    /// With no clean shutdown, so that it has to recover.
    pub fn crash_and_restart(&mut self) {
        self.daemon.stop("SIGQUIT");
        self.daemon = launch(&self.bin, self.home.path(), self.port);
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // On SIGTERM it would wait for its clients to leave.
        self.daemon.stop("SIGINT");
    }
}

fn launch(bin: &Path, home: &Path, port: u16) -> Daemon {
    let mut postgres = unprivileged(&bin.join("postgres"), home);
    postgres.args(format!("-D data -h 127.0.0.1 -p {port} -k /tmp").split(' '));
    let daemon = Daemon::start(&mut postgres, port);

    // It listens before it has recovered.
    let mut is_ready = hermetic(bin.join("pg_isready"), home);
    is_ready.args(["-h", "127.0.0.1", "-p", &port.to_string()]);
    eventually(
        || is_ready.output().unwrap().status,
        |status| status.success(),
    );
    daemon
}
