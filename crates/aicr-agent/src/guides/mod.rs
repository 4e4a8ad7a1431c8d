//! Has the model draft criteria from a team's own guides.
//!
//! The entry point is [`draft_criteria`].

mod checking;
mod layout;

use aicr_results::{Criterion, Effective, Usage};
use aicr_secrets::{mask, mask_lines};
use futures_util::future::BoxFuture;
use serde::Deserialize;

use self::checking::RawCriterion;
use crate::conversation::answer::extract;
use crate::conversation::consultation::Consultation;
use crate::conversation::session::NoAnswer;
use crate::conversation::{prompt, schema};
use crate::options::Options;
use crate::text::{clip, push_line, quoted};

/// A document in which a team has written its rules.
pub struct Guide {
    name: String,
    /// With credentials masked.
    lines: Vec<String>,
}

impl Guide {
    pub fn new(name: String, text: &str) -> Self {
        let lines = mask_lines(text.lines()).map(String::from).collect();
        Self { name, lines }
    }
}

#[derive(Default)]
pub struct Drafts {
    pub criteria: Vec<Drafted>,
    pub left_out: Vec<LeftOut>,
    pub usage: Usage,
}

impl Drafts {
    /// A model that is asked to mend its answer may send only what it has mended.
    fn keep_unmentioned(&mut self, mut earlier: Self) {
        earlier.criteria.retain(|old| {
            let is_requoted = self.criteria.iter().any(|new| new.quote == old.quote);
            !is_requoted && !self.mentions(&old.criterion.title)
        });
        earlier.left_out.retain(|old| {
            let is_placed = self.left_out.iter().any(|new| new.place == old.place);
            !is_placed && !self.mentions(&old.rule)
        });
        self.criteria.splice(..0, earlier.criteria);
        self.left_out.splice(..0, earlier.left_out);
    }

    fn mentions(&self, title: &str) -> bool {
        let drafted = self.criteria.iter().map(|it| it.criterion.title.as_str());
        let left_out = self.left_out.iter().map(|it| it.rule.as_str());
        drafted.chain(left_out).any(|known| known == title)
    }
}

/// An advisory criterion with no id yet, and the words that it comes from.
pub struct Drafted {
    pub criterion: Criterion<()>,
    /// Such as `AGENTS.md:12`.
    pub place: String,
    /// Words that are really there.
    pub quote: String,
}

/// A rule that got no criterion.
pub struct LeftOut {
    pub place: String,
    pub rule: String,
    pub reason: String,
}

#[derive(Deserialize)]
struct Answer {
    criteria: Vec<RawCriterion>,
    #[serde(default)]
    left_out: Vec<RawLeftOut>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawLeftOut {
    guide: String,
    line: usize,
    rule: String,
    reason: String,
}

/// `effective` has the criteria that exist already, and `files` the repository's paths, if there is
/// one. An error is the cause of there being no drafts.
pub fn draft_criteria<'a>(
    guides: &'a [Guide],
    files: &'a [String],
    effective: &'a Effective,
    options: &'a Options<'a>,
) -> BoxFuture<'a, Result<Drafts, String>> {
    Box::pin(async move {
        let mut consultation = Consultation::new(effective, options, prompt::DRAFT)?;
        let sizes = consultation.sizes;
        let layout = layout::describe(files, sizes.background);
        let mut drafts = Drafts::default();
        for part in parts(guides, sizes.batch)? {
            let known = known_criteria(effective, &drafts, sizes.criteria);
            let mut answered: Option<Drafts> = None;
            let read = |reply: &str| match extract::<Answer>(reply, "criteria") {
                Ok(answer) => {
                    let (mut read, problems) = check(answer, guides, files);
                    read.keep_unmentioned(answered.take().unwrap_or_default());
                    answered = Some(read);
                    problems
                }
                Err(problem) => vec![problem],
            };
            let question = format!("{layout}{known}{part}");
            let asked = consultation.ask(question, schema::of_drafting(), read);
            match (asked.await, answered) {
                // What could not be mended is among the rules that are left out.
                (Ok(()) | Err(NoAnswer::Unusable { .. }), Some(answered)) => {
                    drafts.criteria.extend(answered.criteria);
                    drafts.left_out.extend(answered.left_out);
                }
                (Ok(()), None) => return Err("the model gave no answer".to_owned()),
                (Err(why), _) => return Err(why.to_string()),
            }
        }
        drafts.usage = consultation.usage;
        Ok(drafts)
    })
}

/// The guides with their line numbers, in as few parts of at most `max_bytes` as hold every line.
fn parts(guides: &[Guide], max_bytes: usize) -> Result<Vec<String>, String> {
    let mut parts = vec![];
    let mut part = String::new();
    for guide in guides {
        let heading = format!("\n# The guide {}\n", quoted(&guide.name));
        part += &heading;
        for (number, line) in (1..).zip(&guide.lines) {
            if heading.len() + line.len() > max_bytes {
                let name = &guide.name;
                return Err(format!("line {number} of {name} is too long for the model"));
            }
            if part.len() + line.len() > max_bytes {
                parts.push(std::mem::replace(&mut part, heading.clone()));
            }
            if !line.trim().is_empty() {
                push_line(&mut part, &format!("{number} "), line);
            }
        }
    }
    parts.push(part);
    Ok(parts)
}

fn known_criteria(effective: &Effective, drafts: &Drafts, max_bytes: usize) -> String {
    let saved = effective
        .criteria
        .iter()
        .map(|it| (&it.title, &it.description));
    let drafted = drafts.criteria.iter().map(|it| &it.criterion);
    let mut text = String::from("\n# Existing criteria\n");
    for (title, description) in saved.chain(drafted.map(|it| (&it.title, &it.description))) {
        if text.len() < max_bytes {
            push_line(
                &mut text,
                "- ",
                &format!("{title}: {}", quoted(clip(description, 300))),
            );
        }
    }
    text
}

/// Also gives what the model should mend.
fn check(answer: Answer, guides: &[Guide], files: &[String]) -> (Drafts, Vec<String>) {
    let mut drafts = Drafts::default();
    let mut problems = vec![];
    for raw in answer.criteria {
        match raw.checked(guides, files) {
            Ok(drafted) => drafts.criteria.push(drafted),
            Err(problem) => {
                problems.push(format!("{}: {problem}", quoted(&raw.title)));
                drafts.left_out.push(LeftOut {
                    place: raw.guide,
                    rule: mask(&raw.title).into_owned(),
                    reason: format!("the model's draft was unusable, since {problem}"),
                });
            }
        }
    }
    for raw in answer.left_out {
        drafts.left_out.push(LeftOut {
            place: format!("{}:{}", raw.guide, raw.line),
            rule: mask(&raw.rule).into_owned(),
            reason: mask(&raw.reason).into_owned(),
        });
    }
    (drafts, problems)
}
