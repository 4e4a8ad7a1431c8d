//! Answers aicr's prompts by rule. It shows that the plumbing works, and nothing about quality.

use serde_json::{Map, Value, json};

use super::{Answer, Request};

/// Confirms every finding, and finds nothing itself except on added lines that contain `flag`.
pub fn scripted(request: &Request, flag: Option<&str>) -> Answer {
    let prompt = Prompt::read(request);
    if prompt.is_verifying {
        return prompt.rule(|_| true);
    }
    let flagged = prompt
        .added
        .iter()
        .filter(|line| flag.is_some_and(|flag| line.text.contains(flag)));
    Answer::json(
        prompt.answer(
            flagged
                .flat_map(|line| line.criteria.iter().map(|id| line.finding(*id)))
                .collect(),
        ),
    )
}

/// One of aicr's prompts, read back.
#[derive(Debug, Default)]
pub struct Prompt {
    pub criteria: Vec<u64>,
    pub files: Vec<String>,
    pub added: Vec<AddedLine>,
    /// The cross-checks to settle, or the findings to check.
    pub claims: Vec<Claim>,
    pub is_verifying: bool,
    /// Whether it has the whole change in view.
    pub is_concluding: bool,
}

#[derive(Debug, Clone)]
pub struct AddedLine {
    pub path: String,
    pub number: u32,
    pub text: String,
    pub criteria: Vec<u64>,
}

#[derive(Debug, Clone)]
pub struct Claim {
    pub line: AddedLine,
    pub message: String,
}

impl AddedLine {
    pub fn finding(&self, criterion: u64) -> Value {
        json!({"criterion": criterion, "path": self.path, "line": self.number, "quote": self.text,
               "severity": "medium", "message": "This line is flagged."})
    }
}

impl Prompt {
    pub fn read(request: &Request) -> Self {
        let listed = request
            .system
            .rsplit("\n# Criteria\n")
            .next()
            .unwrap_or_default()
            .lines();
        let criteria = listed
            .filter_map(|line| line.strip_prefix('[')?.split_once(']')?.0.parse().ok())
            .collect();
        let mut prompt = Self {
            criteria,
            ..Self::default()
        };
        let (mut only, mut applying) = (None, vec![]);
        for line in request.question().lines() {
            if let Some(ids) = line.strip_prefix("For the next file, only these criteria: ") {
                only = Some(ids.split(", ").flat_map(str::parse).collect());
            } else if let Some((path, _)) = line.strip_prefix("## ").and_then(string) {
                prompt.files.push(path);
                applying = only.take().unwrap_or_else(|| prompt.criteria.clone());
            } else if let Some((number, text)) =
                line.strip_prefix('+').and_then(|line| line.split_once(' '))
            {
                let path = prompt.files.last().unwrap().clone();
                prompt.added.push(AddedLine {
                    path,
                    number: number.parse().unwrap(),
                    text: text.into(),
                    criteria: applying.clone(),
                });
            }
            prompt.claims.extend(claim(line));
            prompt.is_verifying |= line == "# Findings to check";
            prompt.is_concluding |= line == "# The whole change";
        }
        prompt
    }

    /// A complete answer with these findings.
    pub fn answer(&self, findings: Vec<Value>) -> Value {
        let verdict = |id: &u64| {
            if findings.iter().any(|finding| finding["criterion"] == *id) {
                "fail"
            } else {
                "pass"
            }
        };
        let verdicts: Map<_, _> = self
            .criteria
            .iter()
            .map(|id| (id.to_string(), json!(verdict(id))))
            .collect();
        let note =
            |path| json!({"path": path, "note": "Changes how this module handles its input."});
        let notes: Vec<_> = self.files.iter().step_by(3).map(note).collect();
        json!({
            "findings": findings,
            "verdicts": verdicts,
            "notes": notes,
            "overview": "A scripted model read this change.",
            "risk": "low",
        })
    }

    /// The answer to a verifying prompt.
    pub fn rule(&self, holds: impl Fn(&Claim) -> bool) -> Answer {
        let ruling = |(number, claim): (usize, &Claim)| {
            (
                number.to_string(),
                json!(if holds(claim) {
                    "confirmed"
                } else {
                    "refuted: no"
                }),
            )
        };
        Answer::json(
            json!({"findings": (1..).zip(&self.claims).map(ruling).collect::<Map<_, _>>()}),
        )
    }
}

fn claim(line: &str) -> Option<Claim> {
    let (_, rest) = line
        .split_once(". criterion ")
        .filter(|(number, _)| number.bytes().all(|byte| byte.is_ascii_digit()))?;
    let (criterion, rest) = rest.split_once(", ")?;
    let (path, rest) = string(rest)?;
    let (place, rest) = rest.split_once(", code ")?;
    let (text, rest) = string(rest)?;
    let number = place
        .rsplit(' ')
        .next()?
        .split('-')
        .next()?
        .parse()
        .unwrap_or(0);
    let line = AddedLine {
        path,
        number,
        text,
        criteria: vec![criterion.parse().ok()?],
    };
    Some(Claim {
        line,
        message: string(rest.strip_prefix(": ")?)?.0,
    })
}

/// A JSON string at the start of `text`, and what follows it.
fn string(text: &str) -> Option<(String, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<String>();
    Some((values.next()?.ok()?, text.get(values.byte_offset()..)?))
}
