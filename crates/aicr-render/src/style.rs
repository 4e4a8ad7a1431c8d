//! Where the text is shown, and under what name.

use std::{fmt, str::FromStr};

const LEAST_COMMENT_LIMIT: usize = 16_384;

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

/// What a host of pull requests can show. A forge that has no constant here makes its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Forge {
    comment_limit: usize,
    check_summary_limit: usize,
    suggestions: Option<Suggestions>,
}

/// Which lines a `suggestion` block replaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Suggestions {
    /// Those that its comment is on.
    OfComment,
    /// Those that it counts, back from the one line that its comment is on.
    Counted,
}

#[expect(non_upper_case_globals, reason = "they are proper names")]
impl Forge {
    /// GitHub cloud and Enterprise Server.
    pub const GitHub: Self = Self::new(65_535, 140).with_suggestions();
    /// Harness Code, hosted and open source.
    pub const HarnessCode: Self = Self::new(LEAST_COMMENT_LIMIT, 2_048).with_suggestions();
    /// Gitea and Forgejo.
    pub const Gitea: Self = Self::new(65_535, 255);

    /// The limits are in bytes. Comments are laid out for at least 16,384, so less counts as that.
    pub const fn new(comment_limit: usize, check_summary_limit: usize) -> Self {
        Self {
            comment_limit: match comment_limit {
                ..LEAST_COMMENT_LIMIT => LEAST_COMMENT_LIMIT,
                limit => limit,
            },
            check_summary_limit,
            suggestions: None,
        }
    }

    /// For a forge that offers to apply a `suggestion` block.
    pub const fn with_suggestions(mut self) -> Self {
        self.suggestions = Some(Suggestions::OfComment);
        self
    }

    /// The same, where the comment is on a finding's last line and the block counts the lines above.
    pub const fn with_counted_suggestions(mut self) -> Self {
        self.suggestions = Some(Suggestions::Counted);
        self
    }

    /// The most bytes in a comment.
    pub fn comment_limit(self) -> usize {
        self.comment_limit
    }

    /// The most bytes in a check's one-line summary.
    pub fn check_summary_limit(self) -> usize {
        self.check_summary_limit
    }

    pub(crate) fn suggestions(self) -> Option<Suggestions> {
        self.suggestions
    }
}

/// An HTTP address that is safe inside a Markdown link.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link(String);

/// The text is not such an address.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not an http or https address of at most 2,048 bytes with its special \
     characters percent-encoded"
)]
pub struct InvalidLink(String);

impl FromStr for Link {
    type Err = InvalidLink;

    fn from_str(text: &str) -> Result<Self, InvalidLink> {
        let is_plain = |byte: u8| byte.is_ascii_graphic() && !br#"()<>"\`"#.contains(&byte);
        let is_http = text.starts_with("https://") || text.starts_with("http://");
        if is_http && text.len() <= 2_048 && text.bytes().all(is_plain) {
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
