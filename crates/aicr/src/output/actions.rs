//! What GitHub Actions shows of a job.

use std::{fs::OpenOptions, io::Write};

use aicr_results::{Review, Side};
use anyhow::{Context, Result};

use crate::config::variable;

pub fn job_summary(review: &Review) -> Result<()> {
    let Some(path) = variable("GITHUB_STEP_SUMMARY") else {
        return Ok(());
    };
    let summary = super::markdown(review);
    let file = OpenOptions::new().create(true).append(true).open(path);
    file.and_then(|mut file| writeln!(file, "{summary}"))
        .context("could not write the job summary")
}

/// On standard error, which the runner reads too, so that standard output stays in its format.
pub fn annotations(review: &Review) -> Result<()> {
    for finding in &review.findings {
        let result = review.result(finding.criterion_id);
        let title = result.map_or("", |result| &result.title);

        let mut properties = vec![format!("file={}", escape_property(&finding.path))];
        if finding.side == Side::New {
            properties.push(format!("line={}", finding.lines.start()));
            properties.push(format!("endLine={}", finding.lines.end()));
        }
        properties.push(format!("title={}", escape_property(title)));
        let properties = properties.join(",");
        let message = escape(&finding.message);
        let level = if review.is_blocked_by(finding) {
            "error"
        } else {
            "notice"
        };
        writeln!(std::io::stderr(), "::{level} {properties}::{message}")?;
    }
    Ok(())
}

fn escape(text: &str) -> String {
    super::clean(text).replace('%', "%25")
}

fn escape_property(text: &str) -> String {
    escape(text).replace(':', "%3A").replace(',', "%2C")
}
