//! `aicr backup`.

use std::fs;
use std::path::PathBuf;

use aicr_store::Store;
use anyhow::{Result, ensure};

use super::data::{DATABASE, Data, SECRET_KEY, create_private};
use crate::{Exit, output};

#[derive(clap::Args)]
pub struct Backup {
    /// A folder that does not exist yet. To restore, serve with it as `--data`
    destination: PathBuf,
    #[command(flatten)]
    data: Data,
}

/// The copy has the format of the original, so the version that wrote it can still restore it.
pub async fn backup(Backup { destination, data }: Backup) -> Result<Exit> {
    let data = data.folder()?;
    ensure!(
        data.join(DATABASE).exists(),
        "{} holds no SQLite database; for PostgreSQL, use pg_dump",
        data.display()
    );
    ensure!(
        !destination.exists(),
        "{} exists already",
        destination.display()
    );
    create_private(&destination)?;
    let store = Store::sqlite(&data.join(DATABASE)).await?;
    store.copy_to(&destination.join(DATABASE)).await?;
    if data.join(SECRET_KEY).exists() {
        fs::copy(data.join(SECRET_KEY), destination.join(SECRET_KEY))?;
    }
    output::print(&format!(
        "Copied to {}. To restore, serve with that folder as `--data`.",
        destination.display()
    ))?;
    Ok(Exit::Passed)
}
