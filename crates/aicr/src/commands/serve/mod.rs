//! `aicr serve`.

mod backup;
mod data;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use aicr_model::{ConnectorSpec, Model};
use aicr_service::{Config, Service, Vault};
use aicr_store::Store;
use aicr_web::Oidc;
use anyhow::{Context, Result, ensure};
use axum::extract::{MatchedPath, Request, State};
use axum::serve::ListenerExt;
use axum::{middleware::Next, response::Response};
use futures_util::FutureExt;
use tokio::net::TcpListener;
use url::Url;

pub use self::backup::{Backup, backup};
use self::data::{DATABASE, Data, create_private, secret_key};
use crate::config::variable;
use crate::{Exit, output, stop_signal};

const GRACE: Duration = Duration::from_secs(8);

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen
    #[arg(
        long,
        value_name = "ADDR",
        env = "AICR_LISTEN",
        default_value = "127.0.0.1:8400"
    )]
    listen: String,
    #[command(flatten)]
    data: Data,
    /// A PostgreSQL database, which several nodes can share [default: SQLite in the data folder]
    #[arg(
        long,
        value_name = "URL",
        env = "AICR_DATABASE_URL",
        hide_env_values = true
    )]
    database_url: Option<String>,
    /// Where people and forges reach the service [default: the listening address]
    #[arg(long, value_name = "URL", env = "AICR_PUBLIC_URL")]
    base_url: Option<Url>,
    /// What the reviewer calls itself
    #[arg(long, default_value = "AI Code Review")]
    name: String,
    /// The most tokens that an account spends in a day
    #[arg(long, value_name = "TOKENS", default_value_t = 100_000_000)]
    account_budget: u64,
    /// The most tokens that one author's pull requests spend in a day
    #[arg(long, value_name = "TOKENS", default_value_t = 20_000_000)]
    author_budget: u64,
    /// How many requests other than reads one key may make in a minute, on this node
    #[arg(long, value_name = "N", default_value_t = 6_000, value_parser = clap::value_parser!(u32).range(1..))]
    writes_a_minute: u32,
    /// How many reviews this node runs at once
    #[arg(long, value_name = "N", default_value_t = 256)]
    max_reviews: usize,
    /// How long runs are kept
    #[arg(long, value_name = "DAYS", default_value_t = 90)]
    retention_days: u32,
    /// How often each repository is checked for pushes whose webhook never came
    #[arg(long, value_name = "SECONDS", default_value_t = 900, value_parser = clap::value_parser!(u64).range(1..1 << 32))]
    sweep_seconds: u64,
    /// How long a silent node keeps its reviews before another takes them over
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3_600))]
    lease_seconds: u64,
    /// An OpenID Connect provider to sign in through; its secret is taken from AICR_OIDC_CLIENT_SECRET
    #[arg(
        long,
        value_name = "URL",
        env = "AICR_OIDC_ISSUER",
        requires = "oidc_client_id"
    )]
    oidc_issuer: Option<Url>,
    /// Our id at that provider
    #[arg(
        long,
        value_name = "ID",
        env = "AICR_OIDC_CLIENT_ID",
        requires = "oidc_issuer"
    )]
    oidc_client_id: Option<String>,
    /// The least level that is logged; `debug` has every request
    #[arg(long, value_name = "LEVEL", env = "AICR_LOG", default_value = "info")]
    log: tracing::Level,
}

pub async fn run(args: Args) -> Result<Exit> {
    use tracing_subscriber::prelude::*;
    // Libraries log at their own lower levels what we take care not to.
    let ours = tracing_subscriber::filter::Targets::new()
        .with_target("aicr", args.log)
        // Its errors quote an MCP server's address and replies.
        .with_target("rmcp", tracing::level_filters::LevelFilter::OFF)
        .with_default(tracing::Level::ERROR);
    tracing_subscriber::registry()
        .with(
            tracing_subscriber::fmt::layer()
                .json()
                .with_span_list(false)
                .with_writer(std::io::stderr),
        )
        .with(ours)
        .init();
    let stop = stop_signal().shared();
    aicr_git::version().await?;
    let listener = TcpListener::bind(&args.listen)
        .await
        .with_context(|| format!("could not listen on {}", args.listen))?;
    let address = listener.local_addr()?;
    let base_url = args
        .base_url
        .clone()
        .map_or_else(|| format!("http://{address}").parse(), Ok)?;
    ensure!(
        base_url.path() == "/" && base_url.origin().is_tuple(),
        "`--base-url` is a scheme and a host, with no path"
    );
    let first_key = variable("AICR_ADMIN_TOKEN");
    ensure!(
        aicr_http::is_loopback(&base_url) || first_key.as_ref().is_none_or(|key| key.len() >= 16),
        "AICR_ADMIN_TOKEN needs at least 16 characters"
    );

    let data = args.data.folder()?;
    create_private(&data)?;
    let store = match &args.database_url {
        Some(url) => Store::connect(url).await,
        None => Store::sqlite(&data.join(DATABASE)).await,
    };
    let store = store.context("could not open the database")?;
    let service = Service::new(
        store.clone(),
        Vault::new(&secret_key(&data)?),
        args.config(&base_url, &data),
    )
    .await?;
    let oidc = args
        .oidc_issuer
        .zip(args.oidc_client_id)
        .map(|(issuer, id)| Oidc::new(issuer, id, variable("AICR_OIDC_CLIENT_SECRET")));
    let pages = aicr_web::router(
        service.clone(),
        oidc.transpose().map_err(anyhow::Error::msg)?,
    );
    let router =
        aicr_api::router(service.clone())
            .merge(pages)
            .layer(axum::middleware::from_fn_with_state(
                service.clone(),
                observe,
            ));
    if let Some(key) = service.identity.ensure_admin(first_key.as_deref()).await? {
        output::print(&format!("The administrator's key, shown this once: {key}"))?;
    }
    output::print(&format!("Listening on http://{address}"))?;

    let listener = listener.tap_io(|connection| connection.set_nodelay(true).unwrap_or_default());
    let serving = tokio::spawn(
        axum::serve(listener, router)
            .with_graceful_shutdown(stop.clone())
            .into_future(),
    );
    let worked = tokio::spawn(service.worker.clone().work(stop, GRACE)).await?;
    let _ = tokio::time::timeout(Duration::from_secs(1), serving).await;
    let _ = tokio::time::timeout(Duration::from_secs(1), store.close()).await;
    Ok(worked.map(|()| Exit::Passed)?)
}

impl Args {
    fn config(&self, base_url: &Url, data: &Path) -> Config {
        let model =
            ConnectorSpec::from_variables(&variable).and_then(|spec| Model::new(&spec, &variable));
        Config {
            base_url: base_url.origin().ascii_serialization(),
            name: self.name.clone(),
            data_folder: data.to_owned(),
            mirrors: data.join("mirrors"),
            default_model: model.map(Arc::new).map_err(|error| match error {
                aicr_model::ConfigError::NoModel => {
                    "no model is configured; add a model connector named `default`".to_owned()
                }
                error => error.to_string(),
            }),
            account_tokens_a_day: self.account_budget,
            author_tokens_a_day: self.author_budget,
            writes_a_minute: self.writes_a_minute,
            max_reviews: self.max_reviews,
            lease: Duration::from_secs(self.lease_seconds),
            sweep_every: Duration::from_secs(self.sweep_seconds),
            retention_days: self.retention_days,
        }
    }
}

/// By route, never by address: a query may hold a code or a token.
async fn observe(
    State(service): State<Arc<Service>>,
    route: Option<MatchedPath>,
    request: Request,
    next: Next,
) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    let response = next.run(request).await;
    let (route, status) = (
        route.as_ref().map_or("other", MatchedPath::as_str),
        response.status().as_u16(),
    );
    service
        .metrics
        .count_request(route, status, started.elapsed());
    tracing::debug!(%method, route, status, ms = started.elapsed().as_millis(), "a request");
    response
}
