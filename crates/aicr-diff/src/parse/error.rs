//! Why a patch cannot be read, with what to do about it.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("line {line}: {problem}")]
    Malformed { line: usize, problem: String },
    #[error("this is not a unified diff; make one with `git diff --no-color` or `diff -u`")]
    NotADiff,
    #[error("its lines end in a lone carriage return; save it with LF or CRLF line ends")]
    LineEnds,
    #[error(
        "`{0}` is changed twice, as in a series of commits; make one patch with \
         `git diff BASE...HEAD`"
    )]
    ChangedTwice(String),
    #[error("its diffstat lists {listed} files, but it holds {found}; was the patch cut off?")]
    FilesMissing { listed: usize, found: usize },
    #[error("the diff is over the limit of 128 MiB or 4 million lines; review the change in parts")]
    TooLarge,
}
