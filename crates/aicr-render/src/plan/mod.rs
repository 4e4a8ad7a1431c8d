//! Compares what a pull request should show with what it shows, and gives the writes between the
//! two. So publishing twice changes nothing, and publishing after a crash finishes the job.

mod checks;
mod comments;
mod posted;
mod write;

pub use crate::ids::{CommentId, Thread};
pub use crate::posted_command::{Answer, CommandKey, PostedCommand};
pub use checks::check_writes;
pub use comments::{Extras, answer_writes, comment_writes, commented_findings};
pub use posted::{OurComments, PostedCheck, PostedComment};
pub use write::{Label, LineComment, Write};
