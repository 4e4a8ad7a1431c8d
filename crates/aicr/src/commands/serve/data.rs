//! The service's data folder.

use crate::config::{folder, variable};
use aicr_service::random_token;
use anyhow::{Context, Result};
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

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

pub(super) fn secret_key(data: &Path) -> Result<String> {
    let file = data.join(SECRET_KEY);
    match (variable("AICR_SECRET_KEY"), fs::read_to_string(&file)) {
        (Some(key), _) if key.len() < 32 => {
            anyhow::bail!("AICR_SECRET_KEY needs at least 32 characters")
        }
        (Some(key), _) | (None, Ok(key)) => Ok(key.trim().to_owned()),
        (None, Err(error)) if error.kind() == ErrorKind::NotFound => {
            let (key, mut new) = (random_token()?, tempfile::NamedTempFile::new_in(data)?);
            new.write_all(key.as_bytes())
                .and_then(|()| new.as_file().sync_all())?;
            new.persist_noclobber(&file)?;
            Ok(key)
        }
        (None, Err(error)) => {
            Err(error).with_context(|| format!("could not read {}", file.display()))
        }
    }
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
