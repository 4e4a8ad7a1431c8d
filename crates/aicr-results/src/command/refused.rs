//! Why a command does nothing.

use super::hearing::MAX_COMMANDS;
use crate::bypass::BypassRefused;

/// Why a command or a decision is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refused {
    /// Its pull request is not open.
    #[error("this pull request is closed")]
    Closed,
    /// Whoever can edit a comment could put a command in someone else's mouth.
    #[error("this comment has changed since it was written, so write the command in a new one")]
    Edited,
    /// Its giver may not push.
    #[error("this takes someone who is known to have write access")]
    NoWriteAccess,
    /// It takes a second person.
    #[error("the author of a pull request cannot dismiss its findings")]
    ByAuthor,
    /// Nobody decides about what they have not seen.
    #[error("there were no results to decide about yet, so ask again once they are shown")]
    NoResults,
    /// A decision is audited with its reason.
    #[error("this needs a reason")]
    NoReason,
    /// It is no command, and no question in a finding's thread.
    #[error("that is not a command")]
    NotACommand,
    /// One comment holds more commands than anyone would type.
    #[error("a comment may hold up to {MAX_COMMANDS} commands")]
    TooMany,
    /// It may be only an example.
    #[error("a command must come first in its comment, so write it in a new one")]
    Misplaced,
    /// The second id would be taken for part of the reason.
    #[error("a command is about one finding, so give each a line of its own")]
    SeveralFindings,
    /// No check has that name, id or title.
    #[error("no check has that name, id or title")]
    UnknownCheck,
    /// Titles may repeat.
    #[error("several checks have that title, so use a check's name or id")]
    AmbiguousCheck,
    /// For `all`.
    #[error("no check that blocks is bypassable")]
    NothingToBypass,
    /// By a rule of bypasses.
    #[error(transparent)]
    Bypass(#[from] BypassRefused),
    /// No finding has that id, or none is named.
    #[error("that names no finding")]
    UnknownFinding,
    /// Two findings share a short id or a thread.
    #[error("that could mean several findings, so give the whole id")]
    AmbiguousFinding,
    /// Only a `bypassable` criterion's findings can be dismissed.
    #[error("this finding's criterion is not bypassable")]
    NotDismissible,
    /// It is a note, or is dismissed.
    #[error("this finding already fails nothing")]
    FailsNothing,
    /// There is nothing to take back.
    #[error("this finding is not dismissed")]
    NotDismissed,
}
