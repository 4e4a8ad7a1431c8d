//! Reading the setting of the visited scope, for the pages that edit or compare it.

use aicr_service::Error;
use aicr_settings::Draft;

use crate::visit::Visit;

/// What the visited scope itself defined at `version`. At version 0 that is nothing.
pub(super) async fn draft_at(visit: &Visit, version: i64) -> Result<Draft, Error> {
    let scope = visit.scope()?;
    if version == 0 {
        return Ok(Draft::empty(scope));
    }
    let saved = visit
        .service
        .settings
        .version(&visit.actor, &scope, version)
        .await?;
    Ok(saved.setting.into())
}
