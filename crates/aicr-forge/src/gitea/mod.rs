//! Gitea and Forgejo.

mod host;
mod repository;
mod webhook;

use std::sync::Arc;

use self::host::Host;
use crate::kind::Descriptor;
use crate::{Kind, github_like};

pub(crate) static DESCRIPTOR: Descriptor = Descriptor {
    name: "gitea",
    option_name: "gitea",
    title: "Gitea",
    limits: aicr_render::Forge::Gitea,
    default_address: None,
    token_variable: "GITEA_TOKEN",
    names_repositories_by_path: false,
    own_credentials: |_| Ok(None),
    read_address: |url| github_like::read_address(Kind::Gitea, url, "pulls"),
    is_signed: webhook::is_signed,
    read_event: github_like::webhook::read_event,
    connect: |url, credentials| Ok(Arc::new(Host::new(url, credentials.into_token()?)?)),
};
