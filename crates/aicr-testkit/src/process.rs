//! Servers as child processes, and waiting for what they do.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};
use std::{fmt::Debug, net, path::Path, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, User, geteuid};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Reads until `is_done`, and gives that reading.
#[track_caller]
pub fn eventually<T: Debug>(mut read: impl FnMut() -> T, is_done: impl Fn(&T) -> bool) -> T {
    let started = Instant::now();
    loop {
        let reading = read();
        if is_done(&reading) {
            return reading;
        }
        assert!(started.elapsed() < PATIENCE, "it stayed at {reading:#?}");
        let pause = started.elapsed() / 10;
        thread::sleep(pause.clamp(Duration::from_millis(10), Duration::from_millis(250)));
    }
}

/// A port below the range that the system gives to connections, so that none of them takes it
/// while its server restarts.
pub fn free_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    // Test processes run side by side, so each starts at a place of its own.
    let start = std::process::id() * 200;
    loop {
        let offset = (start + TRIED.fetch_add(1, Ordering::SeqCst)) % 20_000;
        let port = 10_000 + offset as u16;
        if !is_listened_on(port) {
            return port;
        }
    }
}

pub(crate) fn is_listened_on(port: u16) -> bool {
    net::TcpStream::connect(("127.0.0.1", port)).is_ok()
}

/// A server that runs until it is dropped.
pub struct Daemon(Child);

impl Daemon {
    /// Starts `command` in silence, and waits until it listens on `port`.
    pub fn start(command: &mut Command, port: u16) -> Self {
        Self::start_as_is(command.stdout(Stdio::null()).stderr(Stdio::null()), port)
    }

    /// Leaves its output wherever `command` sends it.
    pub fn start_as_is(command: &mut Command, port: u16) -> Self {
        let mut daemon = match command.spawn() {
            Ok(child) => Self(child),
            Err(error) => panic!("{:?}: {error}", command.get_program()),
        };
        eventually(
            || is_listened_on(port) || daemon.has_ended(),
            |is_settled| *is_settled,
        );
        daemon
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    /// `signal` is a name such as `SIGKILL`.
    pub fn stop(&mut self, signal: &str) -> ExitStatus {
        if !self.has_ended() {
            let signal: Signal = signal.parse().unwrap();
            kill(Pid::from_raw(self.id().cast_signed()), signal).unwrap();
        }
        self.0.wait().unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // SIGKILL would orphan the server's own children, and a background job ignores SIGINT.
        self.stop("SIGTERM");
    }
}

/// A command with a cleared environment and `home` as its folder. Some servers refuse to run as
/// root, so then it runs as `nobody`, who gets the folder.
pub fn unprivileged(program: &Path, home: &Path) -> Command {
    let mut command = crate::hermetic(program, home);
    let user = if geteuid().is_root() {
        let nobody = User::from_name("nobody").unwrap().unwrap();
        std::os::unix::fs::chown(home, Some(nobody.uid.as_raw()), None).unwrap();
        command.uid(nobody.uid.as_raw()).gid(nobody.gid.as_raw());
        nobody
    } else {
        User::from_uid(geteuid()).unwrap().unwrap()
    };
    command.env("USER", user.name).current_dir(home);
    command
}
