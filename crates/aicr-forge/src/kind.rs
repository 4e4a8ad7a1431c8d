//! The one list of forges, and what each must say of itself.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use url::Url;

use crate::address::Reading;
use crate::host::Connection;
use crate::webhook::{Event, HeaderMap, Payload};
use crate::{Credentials, ForgeError, PullAddress, Result};

/// Defines [`Kind`] from each variant and the module that has its `DESCRIPTOR`.
macro_rules! kinds {
    ($($variant:ident => $module:ident,)+) => {
        /// A kind of forge. It is stored and sent as its [name](Kind::name).
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Kind {
            $($variant,)+
        }

        impl Kind {
            pub const ALL: [Self; [$(Self::$variant),+].len()] = [$(Self::$variant),+];

            pub(crate) fn descriptor(self) -> &'static Descriptor {
                match self {
                    $(Self::$variant => &crate::$module::DESCRIPTOR,)+
                }
            }
        }
    };
}

kinds! {
    GitHub => github,
    Gitea => gitea,
    HarnessCode => harness,
    GitLab => gitlab,
}

/// Gives an environment variable's value by its name.
pub(crate) type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// All that is particular to a forge. The methods of [`Kind`] explain the plain fields.
pub(crate) struct Descriptor {
    pub name: &'static str,
    pub option_name: &'static str,
    pub title: &'static str,
    pub limits: aicr_render::Forge,
    pub default_address: Option<&'static str>,
    pub token_variable: &'static str,
    /// Whether a repository's name on the forge is the same as its path in the settings.
    pub names_repositories_by_path: bool,
    /// Credentials of the forge's own kind, which come before a token.
    pub own_credentials: fn(Variables<'_>) -> Result<Option<Credentials>>,
    pub read_address: fn(&Url) -> Option<Reading>,
    /// The pull request that this job runs for. `None` outside the forge's own CI.
    pub address_in_job: fn(Variables<'_>) -> Option<Result<PullAddress>>,
    pub is_signed: fn(&HeaderMap, body: &[u8], secret: &str) -> bool,
    pub read_event: fn(Payload<'_>) -> Option<Event>,
    pub connect: fn(&Url, Credentials) -> Result<Arc<dyn Connection>>,
}

impl Kind {
    /// As in JSON, such as `harness_code`.
    pub fn name(self) -> &'static str {
        self.descriptor().name
    }

    /// As on the command line, such as `harness-code`.
    pub fn option_name(self) -> &'static str {
        self.descriptor().option_name
    }

    /// As people write it, such as `Harness Code`.
    pub fn title(self) -> &'static str {
        self.descriptor().title
    }

    /// What its comments and checks can hold.
    pub fn limits(self) -> aicr_render::Forge {
        self.descriptor().limits
    }

    /// The address of its maker's own installation, if that is where most people use it.
    pub fn default_address(self) -> Option<&'static str> {
        self.descriptor().default_address
    }

    /// The forge's name for the repository whose settings are at `path`, if one can be assumed.
    pub fn default_repository_name(self, path: &str) -> Option<&str> {
        self.descriptor().names_repositories_by_path.then_some(path)
    }

    /// The environment variable that holds a token for it.
    pub fn token_variable(self) -> &'static str {
        self.descriptor().token_variable
    }

    /// Finds credentials in the environment, which `variable` reads.
    pub fn credentials(self, variable: impl Fn(&str) -> Option<String>) -> Result<Credentials> {
        if let Some(credentials) = (self.descriptor().own_credentials)(&variable)? {
            return Ok(credentials);
        }
        match variable(self.token_variable()) {
            Some(token) => Ok(Credentials::Token(token)),
            None => Err(ForgeError::Setup(format!("set {}", self.token_variable()))),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a forge; use one of {names}", names = Kind::ALL.map(Kind::name).join(", "))]
pub struct UnknownKind(String);

impl FromStr for Kind {
    type Err = UnknownKind;

    /// Takes a name or an option's name.
    fn from_str(text: &str) -> std::result::Result<Self, UnknownKind> {
        Self::ALL
            .into_iter()
            .find(|kind| text == kind.name() || text == kind.option_name())
            .ok_or_else(|| UnknownKind(text.to_owned()))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Kind {
    /// Takes a name alone, so that JSON has one spelling.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::ALL
            .into_iter()
            .find(|kind| text == kind.name())
            .ok_or_else(|| de::Error::custom(UnknownKind(text)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_kind_is_read_back_from_its_names() {
        assert_eq!(
            json!(Kind::ALL),
            json!(["github", "gitea", "harness_code", "gitlab"])
        );
        for kind in Kind::ALL {
            assert_eq!(kind.name().parse(), Ok(kind));
            assert_eq!(kind.option_name().parse(), Ok(kind));
            assert_eq!(serde_json::from_value::<Kind>(json!(kind)).unwrap(), kind);
        }
        assert_eq!("harness-code".parse(), Ok(Kind::HarnessCode));
    }

    #[test]
    fn an_unknown_name_is_refused_with_the_known_ones() {
        assert_eq!(
            "svn".parse::<Kind>().unwrap_err().to_string(),
            "`svn` is not a forge; use one of github, gitea, harness_code, gitlab"
        );
    }

    #[test]
    fn an_apps_variables_count_on_github_alone() {
        let variable = |name: &str| match name {
            "GITHUB_APP_ID" => Some("7".to_owned()),
            "GITHUB_TOKEN" | "GITEA_TOKEN" => Some("token".to_owned()),
            _ => None,
        };
        let problem = |kind: Kind| Some(kind.credentials(variable).err()?.to_string());

        assert_eq!(
            problem(Kind::GitHub).unwrap(),
            "GITHUB_APP_ID needs GITHUB_APP_PRIVATE_KEY"
        );
        assert_eq!(problem(Kind::Gitea), None);
        assert_eq!(problem(Kind::HarnessCode).unwrap(), "set HARNESS_API_KEY");
    }
}
