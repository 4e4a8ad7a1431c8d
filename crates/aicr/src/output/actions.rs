//! What GitHub Actions shows of a job.

use std::{fs::OpenOptions, io::Write};

use aicr_render::{Forge, Style, summary_comment};
use aicr_results::{Review, Side};
use anyhow::{Context, Result};

use crate::config::variable;

pub fn job_summary(review: &Review) -> Result<()> {
    let Some(path) = variable("GITHUB_STEP_SUMMARY") else {
        return Ok(());
    };
    let summary = summary_comment(review, &Default::default(), &Style::new(Forge::GitHub)).text;
    let file = OpenOptions::new().create(true).append(true).open(path);
    file.and_then(|mut file| writeln!(file, "{summary}"))
        .context("could not write the job summary")
}

/// On standard error, which the runner reads too, so that standard output stays in its format.
pub fn annotations(review: &Review) -> Result<()> {
    let data = |text: &str| super::clean(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    for finding in &review.findings {
        let title = review
            .result(finding.criterion_id)
            .map_or("", |result| &result.title);
        let lines = if finding.side == Side::New {
            format!(
                ",line={},endLine={}",
                finding.lines.start(),
                finding.lines.end()
            )
        } else {
            String::new()
        };
        writeln!(
            std::io::stderr(),
            "::error file={}{lines},title={}::{}",
            property(&finding.path),
            property(title),
            data(&finding.message)
        )?;
    }
    Ok(())
}
