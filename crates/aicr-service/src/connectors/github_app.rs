//! Making a GitHub App, and a connector for it.

use super::{ConnectorInput, ConnectorName, Spec};
use aicr_forge::{App, Kind};

use super::Connectors;
use crate::actor::Actor;
use crate::error::{Result, invalid};
use crate::links::encode;
use crate::names::key;

impl Connectors {
    /// What to post to GitHub to make an App whose one webhook serves all this connector's repositories.
    pub fn github_app_manifest(
        &self,
        actor: &Actor,
        at: &ConnectorName,
        spec: &Spec,
    ) -> Result<serde_json::Value> {
        self.check_connector(actor, at, spec)?;
        let is_local = self
            .base_url
            .parse()
            .is_ok_and(|url| aicr_http::is_loopback(&url));
        if is_local && spec.forge().is_some_and(|(_, forge)| forge.url.is_none()) {
            return Err(invalid(
                "url",
                "github.com cannot reach this service; start it with a public `--base-url`",
            ));
        }
        let (base, space, name) = (
            &self.base_url,
            encode(&key(&at.space_path)),
            encode(&key(at.name.trim())),
        );
        let webhook = format!("{base}/aicr/v1/webhooks/app?space_path={space}&name={name}");
        Ok(App::manifest(
            &format!("aicr {}", at.space_path.account()),
            base,
            &webhook,
            &format!("{base}/connectors/github-app"),
        ))
    }

    /// Trades the code that GitHub sends back for a connector, and gives the page where the App is installed.
    pub async fn create_github_app(
        &self,
        actor: &Actor,
        at: &ConnectorName,
        spec: Spec,
        code: &str,
    ) -> Result<String> {
        self.check_connector(actor, at, &spec)?;
        let Spec::Github(github) = &spec else {
            return Err(invalid("spec.type", "must be `github`"));
        };
        let app = App::from_code(&github.address(Kind::GitHub)?, code).await?;
        let secrets = [
            ("app_id", app.id.to_string()),
            ("private_key", app.pem),
            ("webhook_secret", app.webhook_secret),
        ];
        let input = ConnectorInput {
            spec,
            secrets: secrets.map(|(name, value)| (name.to_owned(), value)).into(),
        };
        self.save(actor, at, input)
            .await
            .map(|_| format!("{}/installations/new", app.html_url))
    }
}
