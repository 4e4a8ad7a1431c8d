//! One installation of a forge, and the repositories on it.

use std::sync::Arc;

use async_trait::async_trait;
use url::Url;

use crate::{AppCredentials, Forge, ForgeError, Kind, Result};

/// Not `Debug`, since it is secret.
#[derive(Clone)]
pub enum Credentials {
    Token(String),
    App(AppCredentials),
}

impl Credentials {
    /// For a forge that takes nothing else.
    pub(crate) fn into_token(self) -> Result<String> {
        match self {
            Self::Token(token) => Ok(token),
            Self::App(_) => Err(ForgeError::Setup("only GitHub has apps".into())),
        }
    }
}

/// A forge, and how we sign in to it. Credentials go to its host and to no other.
pub struct Host(Arc<dyn Connection>);

/// What a forge's module puts behind a [`Host`]. The names that it is given are safe in a URL.
#[async_trait]
pub(crate) trait Connection: Send + Sync {
    /// `None` if the name has too few or too many segments for this forge.
    fn repository(self: Arc<Self>, name: &str) -> Option<Box<dyn Forge>>;
    /// It may list those of other owners too.
    async fn repositories_of(&self, owner: &str) -> Result<Vec<String>>;
}

impl Host {
    /// `url` is the address of the forge's web pages, such as `https://github.com`.
    pub fn new(kind: Kind, url: &Url, credentials: Credentials) -> Result<Self> {
        (kind.descriptor().connect)(url, credentials).map(Self)
    }

    /// `name` is `owner/repo`, or the repository's full path on a forge whose owners nest.
    pub fn repository(&self, name: &str) -> Result<Box<dyn Forge>> {
        check_name(name)?;
        Arc::clone(&self.0)
            .repository(name)
            .ok_or_else(|| ForgeError::Setup(format!("`{name}` is not `owner/repo`")))
    }

    /// The names of an organisation's or a person's repositories that are not archived. Where groups
    /// nest, those of its subgroups are among them.
    pub async fn repositories_of(&self, owner: &str) -> Result<Vec<String>> {
        check_name(owner)?;
        let start = format!("{owner}/").to_ascii_lowercase();
        let mut names = self.0.repositories_of(owner).await?;
        names.retain(|name| name.to_ascii_lowercase().starts_with(&start));
        Ok(names)
    }
}

/// Names go into URLs, so they hold nothing that could lead to another route.
fn check_name(name: &str) -> Result<()> {
    if name.split('/').all(is_plain_segment) && !name.to_ascii_lowercase().ends_with(".git") {
        return Ok(());
    }
    Err(ForgeError::Setup(format!(
        "{name:?} is not the name of a repository or owner"
    )))
}

fn is_plain_segment(segment: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.$".contains(&byte);
    !matches!(segment, "" | "." | "..") && segment.bytes().all(is_plain)
}
