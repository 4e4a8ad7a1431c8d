//! Version 0.1.0 stored a connector's whole spec in the clear, and sealed only its secrets.

use aicr_store::Db;

use crate::connectors::Unsealed;
use crate::error::Result;
use crate::vault::Vault;

pub(super) async fn reseal(db: &mut Db, vault: &Vault) -> Result<()> {
    for row in db.all_connectors().await? {
        let old_owner = format!("{}/{} {}", row.space, row.name, row.spec);
        // What does not open in the old way has the new form already, or is damaged. A damaged one
        // says so when it is used, and must not keep the service from starting.
        let Ok(secrets) = vault.open(&old_owner, &row.sealed_secrets) else {
            continue;
        };
        let Ok(spec) = serde_json::from_str(&row.spec) else {
            continue;
        };
        let resealed = Unsealed { spec, secrets }.seal(vault, row.space, row.name)?;
        db.save_connector(&resealed).await?;
    }
    Ok(())
}
