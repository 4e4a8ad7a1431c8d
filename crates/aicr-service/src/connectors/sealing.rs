//! A connector as it is stored. Some servers take their key in an address or an argument, so those
//! are sealed with the secrets.

use aicr_store::ConnectorRow;

use super::Spec;
use crate::{Result, Service, vault::Secrets};

/// Stands among the secrets, under a name that no variable has.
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
        let row = ConnectorRow {
            id: 0,
            space,
            name,
            spec,
            sealed_secrets: String::new(),
        };
        Ok(ConnectorRow {
            sealed_secrets: self
                .vault
                .seal(&format!("{} and its spec", owner(&row)), &secrets)?,
            ..row
        })
    }

    pub(crate) fn open_connector(&self, row: &ConnectorRow) -> Result<(Spec, Secrets)> {
        let Ok(mut secrets) = self
            .vault
            .open(&format!("{} and its spec", owner(row)), &row.sealed_secrets)
        else {
            // Version 0.1.0 stored the whole spec in the row, and sealed only secrets.
            return Ok((
                serde_json::from_str(&row.spec)?,
                self.vault.open(&owner(row), &row.sealed_secrets)?,
            ));
        };
        Ok((
            serde_json::from_str(&secrets.remove(WHOLE_SPEC).unwrap_or_default())?,
            secrets,
        ))
    }
}

fn owner(row: &ConnectorRow) -> String {
    format!("{}/{} {}", row.space, row.name, row.spec)
}
