//! Installs outside programs into a folder of our own, once.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use nix::unistd::{User, geteuid};

/// `AICR_TOOLS`, or a folder under the temporary one, where servers that drop root can read it.
pub fn folder() -> PathBuf {
    env::var_os("AICR_TOOLS").map_or_else(|| env::temp_dir().join("aicr-tools"), PathBuf::from)
}

/// Runs `make` on a fresh folder, unless it has succeeded there before.
pub fn once(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let path = folder().join(name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-"));
    if !path.join(".done").exists() {
        eprintln!("installing {name}");
        if path.exists() {
            fs::remove_dir_all(&path)?;
        }
        fs::create_dir_all(&path)?;
        make(&path).with_context(|| format!("could not install {name}"))?;
        fs::write(path.join(".done"), "")?;
    }
    Ok(path)
}

/// The `bin` folder of a package from conda-forge.
pub fn conda(package: &str) -> Result<PathBuf> {
    let install = |path: &Path| {
        run(Command::new("micromamba")
            .args(["create", "-qy", "-c", "conda-forge", package, "-p"])
            .arg(path.join("env")))
    };
    Ok(once(package, install)?.join("env/bin"))
}

/// The `node_modules` folder of a package from npm.
pub fn npm(package: &str) -> Result<PathBuf> {
    let install = |path: &Path| {
        run(Command::new("npm")
            .args(["install", "--silent", "--ignore-scripts", package, "--prefix"])
            .arg(path))
    };
    Ok(once(package, install)?.join("node_modules"))
}

/// `PATH` with `bin` first.
pub fn path_with(bin: &Path) -> Result<std::ffi::OsString> {
    Ok(env::join_paths(
        [bin.to_owned()].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())),
    )?)
}

pub fn cargo(args: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(args.split(' ')).current_dir(crate::root());
    command
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("could not run {:?}", command.get_program()))?;
    ensure!(
        status.success(),
        "{:?} {:?} failed",
        command.get_program(),
        command.get_args().collect::<Vec<_>>()
    );
    Ok(())
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("could not run {:?}", command.get_program()))?;
    ensure!(
        output.status.success(),
        "{:?} failed: {}",
        command.get_program(),
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn free_port() -> Result<u16> {
    Ok(std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

/// A server that runs until it is dropped.
pub struct Daemon(Child);

impl Daemon {
    /// Starts `command` and waits until it listens on `port`.
    pub fn start(command: &mut Command, port: u16) -> Result<Self> {
        let mut daemon = Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        for _ in 0..1_200 {
            if std::net::TcpStream::connect(("127.0.0.1", port)).is_ok() {
                return Ok(daemon);
            }
            ensure!(daemon.0.try_wait()?.is_none(), "{:?} ended at once", command.get_program());
            std::thread::sleep(Duration::from_millis(50));
        }
        bail!("{:?} did not listen within a minute", command.get_program())
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Not a kill, which would orphan the server's own children.
        let _ = nix::sys::signal::kill(
            nix::unistd::Pid::from_raw(self.0.id().cast_signed()),
            nix::sys::signal::SIGINT,
        );
        let _ = self.0.wait();
    }
}

/// A command with a cleared environment and `home` as its folder. Some servers refuse to run as root,
/// so then it runs as `nobody`, who gets the folder.
pub fn unprivileged(program: &Path, home: &Path) -> Result<Command> {
    let mut command = aicr_testkit::hermetic(program, home);
    let user = match geteuid().is_root() {
        true => User::from_name("nobody")?,
        false => User::from_uid(geteuid())?,
    };
    let user = user.context("there is no user to run as")?;
    if geteuid().is_root() {
        std::os::unix::fs::chown(home, Some(user.uid.as_raw()), None)?;
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    }
    command.env("USER", user.name).current_dir(home);
    Ok(command)
}
