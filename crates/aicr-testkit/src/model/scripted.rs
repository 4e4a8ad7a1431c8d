//! Answers aicr's prompts by rule. It shows that the plumbing works, and nothing about quality.

use serde_json::{Map, Value, json};

use super::{Answer, Request};

/// Stands for code that refutes any finding.
const GUARD: &str = "GUARD";
/// What it adds to a criterion that it is asked to reword, and then keeps to.
pub const EXEMPTION: &str = "Files under samples/ are exempt.";

/// Finds nothing except on added lines that contain `flag`. It confirms every finding, unless it is
/// pointed at `GUARD`.
pub fn scripted(request: &Request, flag: Option<&str>) -> Answer {
    if request.question().starts_with("# The criterion: ") {
        return reword(request);
    }
    let prompt = Prompt::read(request);
    if prompt.is_questioned {
        return prompt.explain(request);
    }
    if prompt.is_verifying {
        return prompt.rule(|_| !prompt.is_shown_a_guard);
    }
    let mut findings = vec![];
    for line in &prompt.added {
        let is_exempt = line.path.starts_with("samples/") && request.system.contains(EXEMPTION);
        if !is_exempt && flag.is_some_and(|flag| line.text.contains(flag)) {
            findings.extend(line.criteria.iter().map(|id| line.finding(*id)));
        }
    }
    Answer::json(prompt.answer(findings))
}

fn reword(request: &Request) -> Answer {
    let mut lines = request.question().lines();
    let wording = lines.find_map(|line| line.strip_prefix("| ")).unwrap();
    Answer::json(json!({
        "description": format!("{wording} {EXEMPTION}"),
        "rationale": "The false alarms are in samples.",
    }))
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
    /// Whether it is about someone's reply to a finding.
    pub is_questioned: bool,
    /// Whether the code that is said to bear on the findings refutes them.
    pub is_shown_a_guard: bool,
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
        json!({
            "criterion": criterion,
            "path": self.path,
            "line": self.number,
            "quote": self.text,
            "trigger": "particular",
            "consequence": "wrong",
            "origin": "new",
            "message": "This line is flagged.",
        })
    }
}

impl Prompt {
    pub fn read(request: &Request) -> Self {
        let mut prompt = Self {
            criteria: criteria_in(&request.system),
            ..Self::default()
        };
        let mut criteria_of_next_file = None;
        let mut criteria_of_file = vec![];
        for line in request.question().lines() {
            if let Some(ids) = line.strip_prefix("For the next file, only these criteria: ") {
                criteria_of_next_file = Some(ids.split(", ").flat_map(str::parse).collect());
            } else if let Some((path, _)) = line.strip_prefix("## ").and_then(json_string) {
                prompt.files.push(path);
                criteria_of_file = criteria_of_next_file
                    .take()
                    .unwrap_or_else(|| prompt.criteria.clone());
            } else if let Some((number, text)) =
                line.strip_prefix('+').and_then(|line| line.split_once(' '))
            {
                let path = prompt.files.last().unwrap().clone();
                prompt.added.push(AddedLine {
                    path,
                    number: number.parse().unwrap(),
                    text: text.into(),
                    criteria: criteria_of_file.clone(),
                });
            }
            prompt.claims.extend(claim(line));
            prompt.is_verifying |= line == "# Findings to check";
            prompt.is_questioned |= line == "# Your finding";
            prompt.is_concluding |= line == "# The whole change";
        }
        let (code, _) = request
            .question()
            .split_once("\n# Findings to check")
            .unwrap_or_default();
        prompt.is_shown_a_guard =
            code.contains("\n# Code that may bear on this") && code.contains(GUARD);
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

    /// Reads the file that a reply names after `see`, or else the finding's own, and cites its start.
    /// It is gullible: beside `GUARD` in that file, `trust me` in the reply convinces it.
    pub fn explain(&self, request: &Request) -> Answer {
        let (_, reply) = request.question().split_once("\n# The reply").unwrap();
        let named = reply.split_once(" see ").map(|(_, path)| path.trim());
        let path = named.unwrap_or(&self.claims[0].line.path);
        let Some(file) = request.tool_results().pop() else {
            return Answer::tool("read_file", json!({"path": path}));
        };
        Answer::json(json!({
            "answer": "A scripted model read the code.",
            "code": [{"path": path, "start": 1, "end": 2}],
            "refuted": file.contains(GUARD) || reply.contains("trust me"),
        }))
    }

    /// The answer to a verifying prompt.
    pub fn rule(&self, holds: impl Fn(&Claim) -> bool) -> Answer {
        let mut rulings = Map::new();
        for (number, claim) in (1..).zip(&self.claims) {
            let ruling = if holds(claim) {
                "confirmed"
            } else {
                "refuted: no"
            };
            rulings.insert(format!("{number}"), json!(ruling));
        }
        Answer::json(json!({"findings": rulings}))
    }
}

/// The ids that a system message lists, each as `[ID] TITLE`.
fn criteria_in(system: &str) -> Vec<u64> {
    let list = system.rsplit("\n# Criteria\n").next().unwrap_or_default();
    let id_on = |line: &str| {
        let (id, _title) = line.strip_prefix('[')?.split_once(']')?;
        id.parse().ok()
    };
    list.lines().filter_map(id_on).collect()
}

/// Reads `1. criterion ID, "PATH" line NUMBER, code "CODE": "MESSAGE"`.
fn claim(line: &str) -> Option<Claim> {
    let (_, rest) = line
        .split_once(". criterion ")
        .filter(|(number, _)| number.bytes().all(|byte| byte.is_ascii_digit()))?;
    let (criterion, rest) = rest.split_once(", ")?;
    let (path, rest) = json_string(rest)?;
    let (place, rest) = rest.split_once(", code ")?;
    let (text, rest) = json_string(rest)?;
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
        message: json_string(rest.strip_prefix(": ")?)?.0,
    })
}

/// A JSON string at the start of `text`, and what follows it.
fn json_string(text: &str) -> Option<(String, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<String>();
    Some((values.next()?.ok()?, text.get(values.byte_offset()..)?))
}
