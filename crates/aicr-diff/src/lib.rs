//! A change as files and lines.
//!
//! ```
//! let files = aicr_diff::parse(b"--- a/x.py\n+++ b/x.py\n@@ -7 +7 @@\n-old\n+new\n")?;
//! let added = files[0].added().next().ok_or("nothing added")?;
//! assert_eq!(files[0].path, "x.py");
//! assert_eq!(added.number(), 7);
//! assert_eq!(&*added.text, "new");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod content;
mod decode;
mod extensions;
mod file;
mod legacy;
mod lfs;
mod names;
mod parse;
mod reshape;
mod western;

pub use content::Content;
pub use decode::{Decoded, SAMPLE_BYTES, decode};
pub use file::{FileChange, Hunk, Kind, Line, LineKind, Mode};
pub use legacy::{LEGACY_CURE, LegacyText, is_utf_8, legacy_readings, western_readings};
pub use parse::{MAX_PATCH_BYTES, MAX_PATCH_LINES, ParseError, parse};
