//! Data that a summary comment carries unseen, for a reviewer that has nowhere else to keep it.

use crate::style::Forge;

const OPENING: &str = "\n\n<!-- aicr:memo:";
const CLOSING: &str = " -->";

/// Base64, which cannot end the hidden comment that holds it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Memo(String);

impl Memo {
    /// The longest memo that a summary comment on `forge` has room for.
    pub fn limit(forge: Forge) -> usize {
        forge.comment_limit() * 3 / 8
    }

    /// `None` unless `text` is written in the alphabet of base64.
    pub fn new(text: &str) -> Option<Self> {
        let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
        text.bytes().all(is_base64).then(|| Self(text.to_owned()))
    }

    /// The memo at the end of a comment's text. No one else's words can come there.
    pub fn in_text(text: &str) -> Option<Self> {
        Self::new(text.strip_suffix(CLOSING)?.rsplit_once(OPENING)?.1)
    }

    /// The base64 itself.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What to put at the end of a comment's text.
    pub(crate) fn hidden(&self) -> String {
        format!("{OPENING}{}{CLOSING}", self.0)
    }
}
