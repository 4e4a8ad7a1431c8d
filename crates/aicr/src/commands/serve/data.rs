//! The service's data folder.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use aicr_service::random_token;
use anyhow::{Context, Result, ensure};

use crate::config::{folder, variable};

pub(super) const DATABASE: &str = "aicr.sqlite";

pub(super) const SECRET_KEY: &str = "secret.key";

#[derive(clap::Args)]
pub(super) struct Data {
    /// The folder for the database, the secret key and the mirrors [default: ~/.local/share/aicr]
    #[arg(long = "data", value_name = "DIR", env = "AICR_DATA")]
    folder: Option<PathBuf>,
}

impl Data {
    pub(super) fn folder(&self) -> Result<PathBuf> {
        self.folder
            .clone()
            .or_else(|| folder("XDG_DATA_HOME", ".local/share"))
            .context("name a data folder with `--data`")
    }
}

/// From the environment, or else from the data folder, where the first start makes one.
pub(super) fn secret_key(data: &Path) -> Result<String> {
    if let Some(key) = variable("AICR_SECRET_KEY") {
        ensure!(
            key.len() >= 32,
            "AICR_SECRET_KEY needs at least 32 characters"
        );
        return Ok(key);
    }
    let file = data.join(SECRET_KEY);
    match fs::read_to_string(&file) {
        Ok(key) => Ok(key.trim().to_owned()),
        Err(error) if error.kind() == ErrorKind::NotFound => create_secret_key(data),
        Err(error) => Err(error).with_context(|| format!("could not read {}", file.display())),
    }
}

/// The file appears whole or not at all, and never replaces another.
fn create_secret_key(data: &Path) -> Result<String> {
    let key = random_token()?;
    let mut file = tempfile::NamedTempFile::new_in(data)?;
    file.write_all(key.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(data.join(SECRET_KEY))?;
    Ok(key)
}

pub(super) fn create_private(folder: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(folder)
        .with_context(|| format!("could not create {}", folder.display()))
}
