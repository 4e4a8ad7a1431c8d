//! Where the text is shown, and under what name.

use std::{fmt, str::FromStr};

/// How to render.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Style {
    /// What the reviewer calls itself.
    pub name: String,
    /// The results page, if there is one.
    pub link: Option<Link>,
    /// Sets the size limits.
    pub forge: Forge,
}

impl Style {
    /// The default name and no link.
    pub fn new(forge: Forge) -> Self {
        Self {
            name: "AI Code Review".to_owned(),
            link: None,
            forge,
        }
    }

    pub(crate) fn view_results(&self) -> Option<String> {
        self.link
            .as_ref()
            .map(|link| format!("[View results →]({link})"))
    }
}

/// A host of pull requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Forge {
    /// GitHub cloud and Enterprise Server.
    GitHub,
    /// Harness Code, hosted and open source.
    HarnessCode,
    /// Gitea and Forgejo.
    Gitea,
}

impl Forge {
    /// The most bytes in a comment.
    pub fn comment_limit(self) -> usize {
        match self {
            Self::GitHub | Self::Gitea => 65_535,
            Self::HarnessCode => 16_384,
        }
    }

    /// The most bytes in a check's one-line summary.
    pub fn check_summary_limit(self) -> usize {
        match self {
            Self::GitHub => 140,
            Self::Gitea => 255,
            Self::HarnessCode => 2_048,
        }
    }
}

/// An HTTP address that is safe inside a Markdown link.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link(String);

/// The text is not such an address.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not an http or https address of at most 2,048 bytes with its special characters percent-encoded"
)]
pub struct InvalidLink(String);

impl FromStr for Link {
    type Err = InvalidLink;

    fn from_str(text: &str) -> Result<Self, InvalidLink> {
        let plain = text
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && !br#"()<>"\`"#.contains(&byte));
        let valid = plain
            && text.len() <= 2_048
            && (text.starts_with("https://") || text.starts_with("http://"));
        if valid {
            Ok(Self(text.to_owned()))
        } else {
            Err(InvalidLink(text.to_owned()))
        }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
