//! Connectors.

use aicr_service::{Connector, ConnectorInput, ConnectorName, Result, Saving, SpaceQuery, Trial};
use axum::Json;

use crate::call::Call;
use crate::table::Table;

pub(super) fn register(table: &mut Table) {
    table.get("connectors", "The connectors that a space can use", list);
    table.put("connectors/{name}", "Create or replace a connector", save);
    table.delete("connectors/{name}", "Delete a connector", delete);
    table.post(
        "connectors/{name}/test",
        "Find out whether a connector works, and has all its rights",
        try_out,
    );
}

async fn list(call: Call<SpaceQuery>) -> Result<Json<Vec<Connector>>> {
    let space = &call.query.space_path;
    let connectors = call.service.connectors.list(&call.actor, space).await?;
    Ok(Json(connectors))
}

async fn save(call: Call<ConnectorName, ConnectorInput>) -> Result<Json<Connector>> {
    let connector = call
        .service
        .connectors
        .save(&call.actor, &call.query, call.body, Saving::Replace)
        .await?;
    Ok(Json(connector))
}

async fn delete(call: Call<ConnectorName>) -> Result<()> {
    call.service
        .connectors
        .delete(&call.actor, &call.query)
        .await
}

async fn try_out(call: Call<ConnectorName>) -> Result<Json<Trial>> {
    let trial = call
        .service
        .connectors
        .try_out(&call.actor, &call.query)
        .await?;
    Ok(Json(trial))
}
