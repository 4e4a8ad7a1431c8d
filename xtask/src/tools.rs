//! Installs outside programs into a folder of our own, once.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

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
    let folder = once(package, |folder| {
        let mut create = Command::new("micromamba");
        create.args(["create", "-qy", "-c", "conda-forge", package]);
        run(create.arg("-p").arg(folder.join("env")))
    })?;
    Ok(folder.join("env/bin"))
}

/// The `node_modules` folder of a package from npm.
pub fn npm(package: &str) -> Result<PathBuf> {
    let folder = once(package, |folder| {
        let mut install = Command::new("npm");
        install.args(["install", "--silent", "--ignore-scripts", package]);
        run(install.arg("--prefix").arg(folder))
    })?;
    Ok(folder.join("node_modules"))
}

/// The folder of a fresh Python environment with a package from PyPI.
pub fn pip(requirement: &str) -> Result<PathBuf> {
    let python = conda("python=3.12")?.join("python");
    once(&requirement.replace("==", "-"), |folder| {
        output(Command::new(python).args(["-m", "venv"]).arg(folder))?;
        output(Command::new(folder.join("bin/pip")).args(["install", requirement]))?;
        Ok(())
    })
}

/// `PATH` with `bin` first.
pub fn path_with(bin: &Path) -> Result<OsString> {
    let mut folders = vec![bin.to_owned()];
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    Ok(env::join_paths(folders)?)
}

pub fn cargo(args: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(args.split(' ')).current_dir(crate::root());
    command
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("could not run {:?}", command.get_program()))?;
    ensure!(
        status.success(),
        "{:?} {:?} failed",
        command.get_program(),
        command.get_args().collect::<Vec<_>>()
    );
    Ok(())
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("could not run {:?}", command.get_program()))?;
    ensure!(
        output.status.success(),
        "{:?} failed: {}",
        command.get_program(),
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The path of a binary of the release build.
pub fn release(binary: &str) -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR")
        .map_or(crate::root().join("target"), PathBuf::from)
        .join("release")
        .join(binary)
}

/// The binary that is `given`, or else a new release build.
pub fn release_of_aicr(given: Option<PathBuf>) -> Result<PathBuf> {
    if let Some(binary) = given {
        return Ok(std::path::absolute(binary)?);
    }
    run(&mut cargo("build --release --package aicr"))?;
    Ok(release("aicr"))
}
