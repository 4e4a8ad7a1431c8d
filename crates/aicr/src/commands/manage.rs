//! The commands that manage a running service. Each calls its API, and prints the JSON reply.

use aicr_service::{Permission, encode};
use aicr_settings::{RepoPath, SpacePath};
use anyhow::{Context, Result};
use clap::Subcommand;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::remote::{Call, Remote, Server};
use crate::{Exit, config::variable, output};

#[derive(Subcommand)]
pub enum Command {
    /// Bring repositories, or a whole organisation, under a service's review
    Onboard(Onboard),
    /// Manage a service: people, keys, connectors, repositories and re-runs
    Admin {
        #[command(subcommand)]
        task: Task,
        #[command(flatten)]
        server: Server,
    },
}

#[derive(clap::Args)]
pub struct Onboard {
    /// Each as the forge's owner/repo
    #[arg(value_name = "REPOSITORY", required_unless_present = "organization")]
    repositories: Vec<String>,
    /// Every repository of this organisation or person that the connector allows
    #[arg(long, value_name = "NAME")]
    organization: Option<String>,
    /// The space to put them in
    #[arg(long, value_name = "PATH")]
    space_path: SpacePath,
    /// The forge connector
    #[arg(long, value_name = "NAME")]
    connector: String,
    #[command(flatten)]
    server: Server,
}

#[derive(Subcommand)]
pub enum Task {
    /// List users and service accounts with their grants
    Users {
        /// Only those of this space's account
        space_path: Option<SpacePath>,
    },
    /// Create or change a user, or a service account named account/name
    User(User),
    /// Set all that a user may do in a space; with no permission, nothing
    Grant {
        login: String,
        space_path: SpacePath,
        #[arg(value_parser = Permission::ALL.map(Permission::name))]
        permissions: Vec<String>,
    },
    /// List keys: your own, or a user's
    Keys { login: Option<String> },
    /// Create a key, which is shown this once
    CreateKey {
        name: String,
        /// Whose key it is [default: yours]
        #[arg(long)]
        login: Option<String>,
        /// How long it lasts
        #[arg(long, default_value_t = 90)]
        days: u16,
    },
    /// Give a key a new token, which is shown this once; the old one stops working
    RotateKey { id: i64 },
    /// Revoke a key, with the sessions and keys that depend on it
    RevokeKey { id: i64 },
    /// List the connectors that a space can use
    Connectors { space_path: SpacePath },
    /// Create or replace a connector, and test it
    Connector(Connector),
    /// Delete a connector
    DeleteConnector { space_path: SpacePath, name: String },
    /// Stop reviewing a repository
    Offboard { repo_path: RepoPath },
    /// Review every open pull request of a space again
    Rerun {
        space_path: SpacePath,
        /// Forget the stored judgements too
        #[arg(long)]
        afresh: bool,
    },
}

#[derive(clap::Args, Serialize)]
pub struct User {
    login: String,
    /// Lets its verified owner sign in through OpenID Connect
    #[arg(long)]
    email: Option<String>,
    /// Their login on the forge, without which they cannot bypass or dismiss
    #[arg(long)]
    forge_login: Option<String>,
    /// The login that they got on signing in through OpenID Connect, which then leads to this user
    #[arg(long, value_name = "LOGIN")]
    link: Option<String>,
    /// Whether they administer the installation
    #[arg(long)]
    #[serde(rename = "is_admin")]
    admin: Option<bool>,
    /// Whether all their keys and sessions are refused
    #[arg(long)]
    #[serde(rename = "is_disabled")]
    disabled: Option<bool>,
}

#[derive(clap::Args)]
pub struct Connector {
    space_path: SpacePath,
    name: String,
    /// As JSON, such as '{"type": "model", "model": "anthropic/claude-sonnet-5-6"}'
    spec: String,
    /// A secret, taken from the variable NAME, or from another as NAME=VARIABLE
    #[arg(long = "secret", value_name = "NAME")]
    secrets: Vec<String>,
}

pub async fn run(command: Command) -> Result<Exit> {
    let reply = match command {
        Command::Onboard(args) => onboard(args).await?,
        Command::Admin { task, server } => admin(task, &server.connect()?).await?,
    };
    if !reply.is_null() {
        output::print_json(&reply)?;
    }
    if reports_failure(&reply) {
        return Ok(Exit::Failed);
    }
    Ok(Exit::Passed)
}

/// A connector that fails its test, or a repository that was not onboarded, comes with status 200.
fn reports_failure(reply: &Value) -> bool {
    if let Some(Value::Array(outcomes)) = reply.get("repositories") {
        return outcomes
            .iter()
            .any(|outcome| outcome.get("error").is_some());
    }
    reply.get("works") == Some(&Value::Bool(false))
}

async fn onboard(args: Onboard) -> Result<Value> {
    let mut repositories = vec![];
    for identifier in &args.repositories {
        let name = identifier.rsplit('/').next().unwrap_or(identifier);
        repositories.push(json!({
            "repo_path": format!("{}/{name}", args.space_path),
            "repo_identifier": identifier,
        }));
    }
    let call = Call::post(format!("onboard?{}", space_query(&args.space_path))).body(json!({
        "connector_ref": args.connector,
        "organization": args.organization,
        "repositories": repositories,
    }));
    Ok(args.server.connect()?.call(call).await?)
}

async fn admin(task: Task, remote: &Remote) -> Result<Value> {
    let call = match task {
        Task::Users { space_path } => {
            let query = space_path.as_ref().map(space_query).unwrap_or_default();
            return remote.list(&format!("users?{query}")).await;
        }
        Task::User(user) => Call::put("users").body(json!(user)),
        Task::Grant {
            login,
            space_path,
            permissions,
        } => Call::put("grants").body(json!({
            "login": login,
            "space_path": space_path,
            "permissions": permissions,
        })),
        Task::Keys { login: None } => Call::get("keys"),
        Task::Keys { login: Some(login) } => Call::get(format!("keys?login={}", encode(&login))),
        Task::CreateKey { name, login, days } => {
            Call::post("keys").body(json!({"name": name, "login": login, "expires_in_days": days}))
        }
        Task::RotateKey { id } => Call::post(format!("keys/{id}/rotate")),
        Task::RevokeKey { id } => Call::delete(format!("keys/{id}")),
        Task::Connectors { space_path } => {
            Call::get(format!("connectors?{}", space_query(&space_path)))
        }
        Task::Connector(connector) => return save_and_test(connector, remote).await,
        Task::DeleteConnector { space_path, name } => {
            let query = space_query(&space_path);
            Call::delete(format!("connectors/{}?{query}", encode(&name)))
        }
        Task::Offboard { repo_path } => {
            Call::post(format!("offboard?repo_path={}", encode(repo_path.as_str())))
        }
        Task::Rerun { space_path, afresh } => {
            let query = space_query(&space_path);
            Call::post(format!("rerun?{query}&afresh={afresh}"))
        }
    };
    Ok(remote.call(call).await?)
}

async fn save_and_test(connector: Connector, remote: &Remote) -> Result<Value> {
    let spec = aicr_settings::parse_json(&connector.spec).context("the spec is not JSON")?;
    // From variables, so that no secret is on a command line for others to see.
    let mut secrets = Map::new();
    for given in &connector.secrets {
        let (name, variable_name) = given.split_once('=').unwrap_or((given, given));
        let secret = variable(variable_name)
            .with_context(|| format!("the variable for the secret `{name}` is not set"))?;
        secrets.insert(name.to_owned(), secret.into());
    }

    let path = format!("connectors/{}", encode(&connector.name));
    let query = space_query(&connector.space_path);
    let body = json!({"spec": spec, "secrets": secrets});
    remote
        .call(Call::put(format!("{path}?{query}")).body(body))
        .await?;
    Ok(remote
        .call(Call::post(format!("{path}/test?{query}")))
        .await?)
}

fn space_query(space: &SpacePath) -> String {
    format!("space_path={}", encode(space.as_str()))
}
