//! Servers as child processes, and waiting for what they do.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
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
        thread::sleep(
            (started.elapsed() / 10).clamp(Duration::from_millis(10), Duration::from_millis(250)),
        );
    }
}

/// Below the range that the system gives to connections, so that none takes it while its server restarts.
pub fn free_port() -> u16 {
    static NEXT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let candidates = std::iter::repeat_with(|| {
        10_000
            + (std::process::id() * 200 + NEXT.fetch_add(1, std::sync::atomic::Ordering::SeqCst))
                % 20_000
    });
    candidates
        .map(|port| port as u16)
        .find(|port| net::TcpStream::connect(("127.0.0.1", *port)).is_err())
        .unwrap()
}

/// A server that runs until it is dropped.
pub struct Daemon(Child);

impl Daemon {
    /// Starts `command` in silence, and waits until it listens on `port`.
    pub fn start(command: &mut Command, port: u16) -> Self {
        Self::start_as_is(command.stdout(Stdio::null()).stderr(Stdio::null()), port)
    }

    pub fn start_as_is(command: &mut Command, port: u16) -> Self {
        let mut daemon = Self(
            command
                .spawn()
                .unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program())),
        );
        eventually(
            || net::TcpStream::connect(("127.0.0.1", port)).is_ok() || daemon.has_ended(),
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
            kill(
                Pid::from_raw(self.id().cast_signed()),
                signal.parse::<Signal>().unwrap(),
            )
            .unwrap();
        }
        self.0.wait().unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Not a kill, which would orphan the server's own children, nor SIGINT, which a background job ignores.
        self.stop("SIGTERM");
    }
}

/// A command with a cleared environment and `home` as its folder. Some servers refuse to run as root,
/// so then it runs as `nobody`, who gets the folder.
pub fn unprivileged(program: &Path, home: &Path) -> Command {
    let mut command = crate::hermetic(program, home);
    let user = if geteuid().is_root() {
        User::from_name("nobody")
    } else {
        User::from_uid(geteuid())
    }
    .unwrap()
    .unwrap();
    if geteuid().is_root() {
        std::os::unix::fs::chown(home, Some(user.uid.as_raw()), None).unwrap();
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    }
    command.env("USER", user.name).current_dir(home);
    command
}
