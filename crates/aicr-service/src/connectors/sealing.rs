//! A connector as it is stored. Some servers take their key in an address or an argument, so those
//! are sealed with the secrets.

use aicr_store::ConnectorRow;

use super::Spec;
use crate::{Result, Service, vault::Secrets};

/// The name of no secret.
const WHOLE_SPEC: &str = "";

impl Service {
    pub(super) fn seal_connector(
        &self,
        space: String,
        name: String,
        spec: &Spec,
        mut secrets: Secrets,
    ) -> Result<ConnectorRow> {
        secrets.insert(WHOLE_SPEC.to_owned(), serde_json::to_string(spec)?);
        let spec = serde_json::to_string(&spec.clone().without_details())?;
        let row = ConnectorRow { id: 0, space, name, spec, sealed_secrets: String::new() };
        Ok(ConnectorRow { sealed_secrets: self.vault.seal(&owner(&row), &secrets)?, ..row })
    }

    pub(crate) fn open_connector(&self, row: &ConnectorRow) -> Result<(Spec, Secrets)> {
        let mut secrets = self.vault.open(&owner(row), &row.sealed_secrets)?;
        // Version 0.1.0 stored the whole spec in the row.
        Ok((serde_json::from_str(secrets.remove(WHOLE_SPEC).as_ref().unwrap_or(&row.spec))?, secrets))
    }
}

fn owner(row: &ConnectorRow) -> String {
    format!("{}/{} {}", row.space, row.name, row.spec)
}
