//! Users, grants, keys and the audit log.

use aicr_service::{
    AuditEntry, AuditQuery, GrantInput, Key, KeyInput, Page, Result, User, UserInput, UserQuery,
    random_token,
};
use axum::Json;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::input::Nothing;
use crate::output::Created;
use crate::table::Table;

pub(super) fn register(table: &mut Table) {
    table.get("users", "List users and service accounts", users);
    table.put(
        "users",
        "Create a user or service account, or change one",
        save_user,
    );
    table.put("grants", "Set what a user may do in a space", set_grants);
    table.get("keys", "List a user's keys", keys);
    table.post("keys", "Create a key", create_key);
    table.delete(
        "keys/{id}",
        "Revoke a key, with those that depend on it",
        revoke_key,
    );
    table.post("keys/{id}/rotate", "Give a key a new token", rotate_key);
    table.get("audit", "The audit log, newest first", audit_log);
}

async fn users(call: Call<UserQuery>) -> Result<Page<User>> {
    call.service.identity.users(&call.actor, call.query).await
}

async fn save_user(call: Call<Nothing, UserInput>) -> Result<Json<User>> {
    let user = call
        .service
        .identity
        .save_user(&call.actor, call.body)
        .await?;
    Ok(Json(user))
}

async fn set_grants(call: Call<Nothing, GrantInput>) -> Result<Json<User>> {
    let user = call
        .service
        .identity
        .set_grants(&call.actor, call.body)
        .await?;
    Ok(Json(user))
}

async fn keys(call: Call<KeyQuery>) -> Result<Json<Vec<Key>>> {
    let login = call.query.login.as_deref();
    let keys = call.service.identity.keys(&call.actor, login).await?;
    Ok(Json(keys))
}

async fn create_key(call: Call<Nothing, KeyInput>) -> Result<Created<Json<Key>>> {
    let key = call
        .service
        .identity
        .create_key(&call.actor, call.body, &random_token()?)
        .await?;
    Ok(Created(Json(key)))
}

async fn revoke_key(call: Call<IdQuery>) -> Result<()> {
    let id = call.query.id;
    call.service.identity.revoke_key(&call.actor, id).await
}

async fn rotate_key(call: Call<IdQuery>) -> Result<Json<Key>> {
    let identity = &call.service.identity;
    let key = identity
        .rotate_key(&call.actor, call.query.id, &random_token()?)
        .await?;
    Ok(Json(key))
}

async fn audit_log(call: Call<AuditQuery>) -> Result<Page<AuditEntry>> {
    call.service.audit.list(&call.actor, call.query).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct KeyQuery {
    login: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct IdQuery {
    id: i64,
}
