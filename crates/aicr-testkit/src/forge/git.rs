//! Questions to the git repository behind a fake one.

use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;

/// It borrows nothing, so that git runs while no lock is held.
pub(super) struct Git {
    pub folder: PathBuf,
}

/// The lines that one hunk shows on each side.
pub(super) struct Hunk {
    pub old: Range<u64>,
    pub new: Range<u64>,
}

impl Git {
    /// Gives what git printed, whether it succeeded or not.
    pub fn run(&self, args: &[&str]) -> String {
        let output = self.command().args(args).output().unwrap();
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn hunks(&self, from: &str, to: &str, path: &str) -> Vec<Hunk> {
        let diff = self.run(&["diff", "-U3", from, to, "--", path]);
        diff.lines().filter_map(read_hunk_header).collect()
    }

    pub fn command(&self) -> Command {
        let mut command = crate::hermetic("git", &self.folder);
        command.arg("-C").arg(&self.folder);
        command
    }
}

/// Reads `@@ -1,3 +1,4 @@`.
pub(super) fn read_hunk_header(line: &str) -> Option<Hunk> {
    let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
    let (new, _) = rest.split_once(' ')?;
    Some(Hunk {
        old: read_range(old)?,
        new: read_range(new)?,
    })
}

fn read_range(text: &str) -> Option<Range<u64>> {
    let (start, length) = text.split_once(',').unwrap_or((text, "1"));
    let start: u64 = start.parse().ok()?;
    let length: u64 = length.parse().ok()?;
    Some(start..start + length)
}
