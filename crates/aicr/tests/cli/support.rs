//! Runs the binary with a cleared environment.

use std::path::Path;
use std::process::Command;

use aicr_testkit::TestRepo;
use serde_json::Value;

/// Criterion 1 is a pattern, and criterion 2 needs the model.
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
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run {
        code: output.status.code().unwrap(),
        out,
        err,
    }
}

pub fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|_| panic!("exit {}: {}{}", self.code, self.out, self.err))
    }

    pub fn statuses(&self) -> Vec<String> {
        self.json()["criteria"]
            .as_array()
            .unwrap()
            .iter()
            .map(|result| result["status"].as_str().unwrap().to_owned())
            .collect()
    }

    /// `path:line` of each finding of a criterion.
    pub fn places(&self, criterion: u64) -> Vec<String> {
        let findings = self.json()["findings"].as_array().unwrap().clone();
        let own = findings
            .iter()
            .filter(|finding| finding["criterion_id"] == criterion);
        own.map(|finding| {
            format!(
                "{}:{}",
                finding["path"].as_str().unwrap(),
                finding["start_line"]
            )
        })
        .collect()
    }

    #[track_caller]
    pub fn refuses(&self, cause: &str) {
        assert!(
            self.code == 2 && self.err.contains(cause),
            "exit {}: {}{}",
            self.code,
            self.out,
            self.err
        );
    }
}
