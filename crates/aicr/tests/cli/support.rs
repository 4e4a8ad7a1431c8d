//! Runs the binary with a cleared environment.

use std::fmt;
use std::path::Path;
use std::process::Command;

use aicr_testkit::TestRepo;
use serde_json::Value;

// The exit codes.
pub const PASSED: i32 = 0;
pub const FAILED: i32 = 1;
pub const BAD_INPUT: i32 = 2;
pub const NO_VERDICT: i32 = 3;

/// The id of the criterion in [`SETTINGS`] that a pattern decides.
pub const PATTERN: u64 = 1;
/// The id of the one that needs the model.
pub const JUDGED: u64 = 2;

pub const SETTINGS: &str = r#"repo_path = "acme/api"
criteria = [
    { id = 1, title = "Pattern", description = "No BAD.", pattern = "BAD", enabled = true },
    { id = 2, title = "Judged", description = "Be good.", enabled = true },
]
"#;

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// `args` are split at spaces.
pub fn aicr(repo: &TestRepo, args: &str) -> Command {
    let mut command = repo.command(env!("CARGO_BIN_EXE_aicr"));
    command.args(args.split(' '));
    command
}

pub fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    Run {
        code: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

pub fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

#[track_caller]
pub fn assert_starts_with(text: &str, start: &str) {
    assert!(text.starts_with(start), "{start:?} does not start:\n{text}");
}

impl Run {
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.out) {
            Ok(json) => json,
            Err(error) => panic!("the output is not JSON ({error}); {self}"),
        }
    }

    /// The list that a JSON pointer such as `/coverage/reviewed` leads to.
    #[track_caller]
    pub fn list(&self, pointer: &str) -> Vec<Value> {
        match self.json().pointer_mut(pointer).map(Value::take) {
            Some(Value::Array(items)) => items,
            _ => panic!("there is no list at {pointer}; {self}"),
        }
    }

    #[track_caller]
    pub fn statuses(&self) -> Vec<String> {
        let results = self.list("/criteria");
        results
            .iter()
            .map(|result| text(&result["status"]))
            .collect()
    }

    /// Each criterion's title and status, such as `Pattern: success, Judged: error`.
    #[track_caller]
    pub fn verdicts(&self) -> String {
        let mut verdicts = vec![];
        for result in self.list("/criteria") {
            verdicts.push(format!(
                "{}: {}",
                text(&result["title"]),
                text(&result["status"])
            ));
        }
        verdicts.join(", ")
    }

    /// `path:line` of each finding of a criterion.
    #[track_caller]
    pub fn places(&self, criterion: u64) -> Vec<String> {
        let mut places = vec![];
        for finding in self.list("/findings") {
            if finding["criterion_id"] == criterion {
                places.push(format!(
                    "{}:{}",
                    text(&finding["path"]),
                    finding["start_line"]
                ));
            }
        }
        places
    }

    /// Why the report lists `path` as not read.
    #[track_caller]
    pub fn reason_for_skipping(&self, path: &str) -> String {
        let skipped = self.list("/coverage/skipped");
        match skipped.iter().find(|file| file["path"] == path) {
            Some(file) => text(&file["reason"]),
            None => panic!("{path} is not among the skipped files: {skipped:?}"),
        }
    }

    #[track_caller]
    pub fn exits_with(&self, code: i32) {
        assert_eq!(self.code, code, "{self}");
    }

    #[track_caller]
    pub fn refuses(&self, cause: &str) {
        self.exits_with(BAD_INPUT);
        assert_contains(&self.err, cause);
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {}: {}{}", self.code, self.out, self.err)
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
