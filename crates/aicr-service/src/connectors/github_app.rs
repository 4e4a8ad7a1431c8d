//! Making a GitHub App, and a connector for it.

use aicr_forge::{App, AppCredentials, Kind};
use serde_json::Value;

use super::clients::AppSecrets;
use super::saving::{check_connector, name_in_use};
use super::{ConnectorInput, ConnectorName, Connectors, Saving, Spec};
use crate::actor::Actor;
use crate::error::{Result, invalid};
use crate::links::encode;
use crate::names::key;

impl Connectors {
    /// What to post to GitHub to make an App whose one webhook serves all this connector's
    /// repositories.
    pub async fn github_app_manifest(
        &self,
        actor: &Actor,
        at: &ConnectorName,
        spec: &Spec,
    ) -> Result<Value> {
        let name = check_connector(actor, at, spec)?;
        if self.connector_at(at).await?.is_some() {
            return Err(name_in_use(at));
        }
        let base = &self.base_url;
        let is_local = base.parse().is_ok_and(|url| aicr_http::is_loopback(&url));
        if is_local && spec.forge().is_some_and(|forge| forge.url.is_none()) {
            return Err(invalid(
                "url",
                "github.com cannot reach this service; start it with a public `--base-url`",
            ));
        }
        let space = encode(&key(&at.space_path));
        let name = encode(&name);
        Ok(App::manifest(
            &format!("aicr {}", at.space_path.account()),
            base,
            &format!("{base}/aicr/v1/webhooks/app?space_path={space}&name={name}"),
            &format!("{base}/connectors/github-app"),
        ))
    }

    /// Trades the code that GitHub sends back for a connector, and gives the page where the App is
    /// installed.
    pub async fn create_github_app(
        &self,
        actor: &Actor,
        at: &ConnectorName,
        spec: Spec,
        code: &str,
    ) -> Result<String> {
        check_connector(actor, at, &spec)?;
        let Some(github) = spec.forge().filter(|forge| forge.kind == Kind::GitHub) else {
            return Err(invalid("spec.type", "must be `github`"));
        };
        let app = App::from_code(&github.address()?, code).await?;
        let secrets = AppSecrets {
            credentials: AppCredentials {
                app_id: app.id,
                private_key: app.pem,
            },
            webhook_secret: app.webhook_secret,
        };
        let secrets = secrets.into_secrets();
        self.save(actor, at, ConnectorInput { spec, secrets }, Saving::New)
            .await?;
        Ok(format!("{}/installations/new", app.html_url))
    }
}
