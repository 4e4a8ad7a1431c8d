//! A connector as it is stored. Some servers take their key in an address or an argument, so those
//! are sealed with the secrets.

use aicr_store::{ConnectorId, ConnectorRow};

use super::Spec;
use crate::error::Result;
use crate::vault::{Secrets, Vault};

/// Stands among the secrets, under a name that no variable has.
const WHOLE_SPEC: &str = "";

pub(crate) fn seal(
    vault: &Vault,
    space: String,
    name: String,
    spec: &Spec,
    mut secrets: Secrets,
) -> Result<ConnectorRow> {
    secrets.insert(WHOLE_SPEC.to_owned(), serde_json::to_string(spec)?);
    let mut row = ConnectorRow {
        id: ConnectorId(0),
        space,
        name,
        spec: serde_json::to_string(&spec.clone().without_details())?,
        sealed_secrets: String::new(),
    };
    row.sealed_secrets = vault.seal(&owner(&row), &secrets)?;
    Ok(row)
}

pub(crate) fn open(vault: &Vault, row: &ConnectorRow) -> Result<(Spec, Secrets)> {
    let mut secrets = vault.open(&owner(row), &row.sealed_secrets)?;
    let spec = serde_json::from_str(&secrets.remove(WHOLE_SPEC).unwrap_or_default())?;
    Ok((spec, secrets))
}

fn owner(row: &ConnectorRow) -> String {
    format!("{}/{} {} and its spec", row.space, row.name, row.spec)
}
