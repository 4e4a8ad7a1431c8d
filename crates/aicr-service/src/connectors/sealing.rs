//! A connector as it is stored. Some servers take their key in an address or an argument, so the
//! whole spec is sealed with the secrets, and the row shows it only without those details.

use aicr_store::{ConnectorRow, NewConnector};

use super::spec::Spec;
use crate::error::Result;
use crate::vault::{Secrets, Vault};

/// Stands among the secrets, under a name that no variable has.
const WHOLE_SPEC: &str = "";

pub(crate) struct Unsealed {
    pub spec: Spec,
    pub secrets: Secrets,
}

impl Unsealed {
    pub fn open(vault: &Vault, row: &ConnectorRow) -> Result<Self> {
        let owner = owner(&row.space, &row.name, &row.spec);
        let mut secrets = vault.open(&owner, &row.sealed_secrets)?;
        let spec = serde_json::from_str(&secrets.remove(WHOLE_SPEC).unwrap_or_default())?;
        Ok(Self { spec, secrets })
    }

    pub fn seal(&self, vault: &Vault, space: String, name: String) -> Result<NewConnector> {
        let mut secrets = self.secrets.clone();
        secrets.insert(WHOLE_SPEC.to_owned(), serde_json::to_string(&self.spec)?);
        let spec = serde_json::to_string(&self.spec.clone().without_details())?;
        let sealed_secrets = vault.seal(&owner(&space, &name, &spec), &secrets)?;
        Ok(NewConnector {
            space,
            name,
            spec,
            sealed_secrets,
        })
    }
}

/// The secrets open only beside these, so nobody with the database can move them elsewhere.
fn owner(space: &str, name: &str, shown_spec: &str) -> String {
    format!("{space}/{name} {shown_spec} and its spec")
}
