//! Brings a database up to this version's format: the schema and the data, in one transaction.

mod connectors;
mod forge_logins;
mod records;

use aicr_store::{Db, Store};

use crate::error::{Error, Result};
use crate::vault::Vault;

/// Changes nothing unless `vault` has the key that the database's secrets were sealed with.
pub(crate) async fn run(store: &Store, vault: &Vault, base_url: &str) -> Result<()> {
    let mut migration = store.begin_migration().await?;
    let db = &mut migration.db;
    check_secret_key(db, vault).await?;
    if migration.old_format < 3 {
        connectors::reseal(db, vault).await?;
        forge_logins::confirm_stated(db).await?;
        db.assume_hooks_at(base_url).await?;
        records::convert(db).await?;
    }
    Ok(migration.commit().await?)
}

async fn check_secret_key(db: &mut Db, vault: &Vault) -> Result<()> {
    if db.fix_fingerprint(vault.fingerprint()).await? != vault.fingerprint() {
        return Err(Error::Internal(
            "this database's secrets were sealed with another key; \
             set AICR_SECRET_KEY to that one"
                .into(),
        ));
    }
    Ok(())
}
