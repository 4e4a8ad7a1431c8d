//! `aicr serve`.

mod args;
mod backup;
mod data;
mod logging;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use aicr_service::{Service, Vault};
use aicr_store::Store;
use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::serve::ListenerExt;
use futures_util::FutureExt;
use tokio::net::TcpListener;
use tokio::time::timeout;
use url::Url;

pub use self::args::Args;
pub use self::backup::{Backup, backup};
use self::data::{DATABASE, create_private, secret_key};
use crate::config::variable;
use crate::{Exit, output, stop_signal};

/// How long running reviews get to end after a signal to stop.
const GRACE: Duration = Duration::from_secs(8);
/// How long requests get after that, and then the database's connections.
const LAST_WAIT: Duration = Duration::from_secs(1);

pub async fn run(args: Args) -> Result<Exit> {
    logging::start(args.log);
    let stop = stop_signal().shared();
    aicr_git::version().await?;
    let listener = TcpListener::bind(&args.listen)
        .await
        .with_context(|| format!("could not listen on {}", args.listen))?;
    let address = listener.local_addr()?;
    let base_url = args.base_url(address)?;
    let given_key = given_admin_key(&base_url)?;

    let data = args.data.folder()?;
    create_private(&data)?;
    let store = open_store(&args, &data).await?;
    let vault = Vault::new(&secret_key(&data)?);
    let service = Service::new(store.clone(), vault, args.config(&base_url, &data)).await?;
    let router = router(&service, &args)?;
    if let Some(key) = service.identity.ensure_admin(given_key.as_deref()).await? {
        output::print(&format!("The administrator's key, shown this once: {key}"))?;
    }
    output::print(&format!("Listening on http://{address}"))?;

    let listener = listener.tap_io(|connection| connection.set_nodelay(true).unwrap_or_default());
    let server = axum::serve(listener, router).with_graceful_shutdown(stop.clone());
    let serving = tokio::spawn(server.into_future());
    let worked = tokio::spawn(service.worker.clone().work(stop, GRACE)).await?;
    let _ = timeout(LAST_WAIT, serving).await;
    let _ = timeout(LAST_WAIT, store.close()).await;
    worked?;
    Ok(Exit::Passed)
}

/// A short key will do only where nobody else can reach the service.
fn given_admin_key(base_url: &Url) -> Result<Option<String>> {
    let key = variable("AICR_ADMIN_TOKEN");
    let is_short = key.as_ref().is_some_and(|key| key.len() < 16);
    ensure!(
        !is_short || aicr_http::is_loopback(base_url),
        "AICR_ADMIN_TOKEN needs at least 16 characters"
    );
    Ok(key)
}

async fn open_store(args: &Args, data: &Path) -> Result<Store> {
    let store = match &args.database_url {
        Some(url) => Store::connect(url).await,
        None => Store::sqlite(&data.join(DATABASE)).await,
    };
    store.context("could not open the database")
}

fn router(service: &Arc<Service>, args: &Args) -> Result<Router> {
    let api = aicr_api::router(service.clone());
    let pages = aicr_web::router(service.clone(), args.oidc()?);
    let observe = from_fn_with_state(service.metrics.clone(), logging::observe);
    Ok(api.merge(pages).layer(observe))
}
