//! The commands that manage a running service. Each is one call to its API, and prints the JSON reply.

use aicr_service::{Permission, encode};
use aicr_settings::{RepoPath, SpacePath};
use anyhow::{Context, Result};
use clap::Subcommand;
use reqwest::Method;
use serde_json::{Map, Value, json};

use crate::remote::Server;
use crate::{Exit, config::variable, output};

#[derive(Subcommand)]
pub enum Command {
    /// Bring repositories, or a whole organisation, under a service's review
    Onboard {
        /// Each as the forge's owner/repo
        #[arg(value_name = "REPOSITORY", required_unless_present = "organization")]
        repositories: Vec<String>,
        /// Every repository of this organisation that the connector allows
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
    },
    /// Manage a service: people, keys, connectors, repositories and re-runs
    Admin {
        #[command(subcommand)]
        task: Task,
        #[command(flatten)]
        server: Server,
    },
}

#[derive(Subcommand)]
pub enum Task {
    /// List users and service accounts with their grants
    Users {
        /// Only those of this space's account
        space_path: Option<SpacePath>,
    },
    /// Create or change a user, or a service account named account/name
    User {
        login: String,
        /// Lets its verified owner sign in through OpenID Connect
        #[arg(long)]
        email: Option<String>,
        /// Their login on the forge, if it differs
        #[arg(long)]
        forge_login: Option<String>,
        /// Whether they administer the installation
        #[arg(long)]
        admin: Option<bool>,
        /// Whether all their keys and sessions are refused
        #[arg(long)]
        disabled: Option<bool>,
    },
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
    /// Revoke a key, with the sessions and keys that depend on it
    RevokeKey { id: i64 },
    /// List the connectors that a space can use
    Connectors { space_path: SpacePath },
    /// Create or replace a connector, and test it
    Connector {
        space_path: SpacePath,
        name: String,
        /// As JSON, such as '{"type": "model", "model": "anthropic/claude-sonnet-5-6"}'
        spec: String,
        /// A secret, taken from the variable NAME, or from another as NAME=VARIABLE
        #[arg(long = "secret", value_name = "NAME")]
        secrets: Vec<String>,
    },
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

pub async fn run(command: Command) -> Result<Exit> {
    let reply = match command {
        Command::Admin { task, server } => admin(task, &server).await?,
        Command::Onboard {
            repositories,
            organization,
            space_path,
            connector,
            server,
        } => {
            let candidate = |name: &String| json!({"repo_path": format!("{space_path}/{}", name.rsplit('/').next().unwrap_or(name)), "repo_identifier": name});
            let body = json!({"connector_ref": connector, "organization": organization, "repositories": repositories.iter().map(candidate).collect::<Value>()});
            server
                .connect()?
                .call(
                    Method::POST,
                    &format!("onboard?space_path={}", encode(space_path.as_str())),
                    body,
                )
                .await?
        }
    };
    if !reply.is_null() {
        output::print_json(&reply)?;
    }
    let outcomes = reply
        .get("repositories")
        .and_then(Value::as_array)
        .into_iter()
        .flatten();
    let has_failed = reply.get("works") == Some(&json!(false))
        || outcomes
            .into_iter()
            .any(|outcome| outcome.get("error").is_some());
    Ok(if has_failed {
        Exit::Failed
    } else {
        Exit::Passed
    })
}

async fn admin(task: Task, server: &Server) -> Result<Value> {
    let (remote, none) = (server.connect()?, Value::Null);
    let within = |space: &SpacePath| format!("space_path={}", encode(space.as_str()));
    let (method, path, body) = match task {
        Task::Users { space_path } => {
            return remote
                .list(&format!(
                    "users?{}",
                    space_path.as_ref().map(within).unwrap_or_default()
                ))
                .await;
        }
        Task::User {
            login,
            email,
            forge_login,
            admin,
            disabled,
        } => (
            Method::PUT,
            "users".into(),
            json!({"login": login, "email": email, "forge_login": forge_login, "is_admin": admin, "is_disabled": disabled}),
        ),
        Task::Grant {
            login,
            space_path,
            permissions,
        } => (
            Method::PUT,
            "grants".into(),
            json!({"login": login, "space_path": space_path, "permissions": permissions}),
        ),
        Task::Keys { login } => (
            Method::GET,
            login.map_or("keys".into(), |login| {
                format!("keys?login={}", encode(&login))
            }),
            none,
        ),
        Task::CreateKey { name, login, days } => (
            Method::POST,
            "keys".into(),
            json!({"name": name, "login": login, "expires_in_days": days}),
        ),
        Task::RevokeKey { id } => (Method::DELETE, format!("keys/{id}"), none),
        Task::Connectors { space_path } => (
            Method::GET,
            format!("connectors?{}", within(&space_path)),
            none,
        ),
        Task::Connector {
            space_path,
            name,
            spec,
            secrets,
        } => {
            // From variables, so that no secret is on a command line for others to see.
            let secret = |given: &String| {
                let (name, source) = given.split_once('=').unwrap_or((given, given));
                Ok((
                    name.to_owned(),
                    json!(variable(source).with_context(|| format!(
                        "the variable for the secret `{name}` is not set"
                    ))?),
                ))
            };
            let (spec, secrets) = (
                aicr_settings::parse_json(&spec).context("the spec is not JSON")?,
                secrets.iter().map(secret).collect::<Result<Map<_, _>>>()?,
            );
            remote
                .call(
                    Method::PUT,
                    &format!("connectors/{}?{}", encode(&name), within(&space_path)),
                    json!({"spec": spec, "secrets": secrets}),
                )
                .await?;
            (
                Method::POST,
                format!("connectors/{}/test?{}", encode(&name), within(&space_path)),
                none,
            )
        }
        Task::DeleteConnector { space_path, name } => (
            Method::DELETE,
            format!("connectors/{}?{}", encode(&name), within(&space_path)),
            none,
        ),
        Task::Offboard { repo_path } => (
            Method::POST,
            format!("offboard?repo_path={}", encode(repo_path.as_str())),
            none,
        ),
        Task::Rerun { space_path, afresh } => (
            Method::POST,
            format!("rerun?{}&afresh={afresh}", within(&space_path)),
            none,
        ),
    };
    remote.call(method, &path, body).await
}
