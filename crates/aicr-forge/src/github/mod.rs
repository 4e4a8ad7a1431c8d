//! GitHub cloud and Enterprise Server: commit statuses with a token, check runs with an App.

mod app;
mod check_runs;
mod host;
mod repository;
mod signer;
mod webhook;

use std::sync::Arc;

pub use self::app::{App, AppCredentials};
use self::host::Host;
pub use self::webhook::repository_of_delivery;
use crate::kind::Descriptor;
use crate::{Kind, github_like};

pub(crate) static DESCRIPTOR: Descriptor = Descriptor {
    name: "github",
    option_name: "github",
    title: "GitHub",
    limits: aicr_render::Forge::GitHub,
    default_address: Some("https://github.com"),
    token_variable: "GITHUB_TOKEN",
    names_repositories_by_path: false,
    own_credentials: app::credentials_from_variables,
    read_address: |url| github_like::read_address(Kind::GitHub, url, "pull"),
    is_signed: webhook::is_signed,
    read_event: webhook::read_event,
    connect: |url, credentials| Ok(Arc::new(Host::new(url, credentials)?)),
};
