//! The code that an answer cites. We read it ourselves, so that it is what the repository has.

use aicr_git::{FileText, Version};
use aicr_model::ToolCall;
use aicr_results::{Ground, Lines};
use aicr_secrets::mask_lines_in;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::conversation::evidence::Evidence;
use crate::conversation::shared::Shared;
use crate::text::clip;

const MAX_CITATIONS: usize = 4;
const MAX_LINES: u32 = 40;
const MAX_LINE_BYTES: usize = 300;

/// Lines of a file after the change, as a model names them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Citation {
    path: String,
    start: u32,
    end: u32,
}

impl From<&Ground> for Citation {
    fn from(ground: &Ground) -> Self {
        Self {
            path: ground.path.clone(),
            start: ground.lines.start(),
            end: ground.lines.end(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Read {
    pub grounds: Vec<Ground>,
    /// Changes once any of their files does.
    pub evidence: Evidence,
}

/// A citation of lines that are not there is left out. Fails only if the repository does.
pub(crate) async fn read(shared: &Shared<'_>, citations: &[Citation]) -> Result<Read, String> {
    let mut read = Read::default();
    let Some(snapshot) = &shared.plan.change.snapshot else {
        return Ok(read);
    };
    for citation in citations.iter().take(MAX_CITATIONS) {
        let call = ToolCall {
            id: String::new(),
            name: "read_file".to_owned(),
            arguments: json!({"path": citation.path}),
        };
        let lookup = shared.tools.call(&call).await?.lookup;
        read.evidence.add_lookup(shared.plan, lookup);
        if let Ok(FileText::Text(source)) = snapshot.read_text(Version::Head, &citation.path).await
        {
            read.grounds.extend(ground(citation, &source));
        }
    }
    Ok(read)
}

/// The code that each of some findings cites, for as many as there is room. The verifier can look
/// up what is missing.
pub(crate) async fn read_for_verifier(
    shared: &Shared<'_>,
    cited: &[Vec<Citation>],
) -> Result<Read, String> {
    let mut all = Read::default();
    let mut bytes = 0;
    for citations in cited {
        if bytes > shared.sizes.batch / 8 {
            break;
        }
        let read = read(shared, citations).await?;
        all.evidence.join(read.evidence);
        for ground in read.grounds {
            if !all.grounds.contains(&ground) {
                bytes += ground.code.len();
                all.grounds.push(ground);
            }
        }
    }
    Ok(all)
}

fn ground(citation: &Citation, source: &str) -> Option<Ground> {
    let Citation { path, start, end } = citation;
    let last = (*end).min(start.saturating_add(MAX_LINES - 1));
    let numbered = (1..=last).zip(mask_lines_in(path, source.lines()));
    let cited: Vec<_> = numbered.filter(|(number, _)| number >= start).collect();
    let lines: Vec<&str> = cited.iter().map(|it| clip(&it.1, MAX_LINE_BYTES)).collect();
    Some(Ground {
        path: path.clone(),
        lines: Lines::new(*start, cited.last()?.0).ok()?,
        code: lines.join("\n"),
    })
}
