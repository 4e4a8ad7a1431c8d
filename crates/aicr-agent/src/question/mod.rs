//! Answers someone's reply to a finding.
//!
//! Nobody's word withdraws a finding. The answering conversation has to look up code and cite it,
//! and then a verifier that is shown that code, and none of the reply, has to refute the finding too.
//!
//! The entry point is [`answer`].

use std::collections::BTreeSet;
use std::sync::OnceLock;

use aicr_model::{Conversation, Message, ModelError};
use aicr_results::{Effective, Explanation, Ground, Question, Ruling, Usage};
use futures_util::future::BoxFuture;
use serde::Deserialize;

use crate::change::Change;
use crate::claim::Claim;
use crate::conversation::answer::extract;
use crate::conversation::budget::Budget;
use crate::conversation::grounds::{self, Citation};
use crate::conversation::session::Session;
use crate::conversation::shared::Shared;
use crate::conversation::tools::Tools;
use crate::conversation::{prompt, schema};
use crate::options::Options;
use crate::plan::Plan;
use crate::plan::sizes::Sizes;
use crate::recheck::refuted::{Tried, try_to_refute};
use crate::recheck::standing::Standing;

/// What two conversations with a few look-ups take, about.
pub const QUESTION_TOKENS: u64 = 20_000;

pub struct Answered {
    pub explanation: Explanation,
    /// The findings that stand afterwards, for the next review.
    pub standing: Standing,
}

#[derive(Deserialize)]
struct Answer {
    answer: String,
    #[serde(default)]
    code: Vec<Citation>,
    refuted: bool,
}

/// `standing` is what the review of `change` left. An error is the cause of there being no answer.
pub fn answer<'a>(
    change: &'a Change,
    effective: &'a Effective,
    options: &'a Options<'_>,
    question: &'a Question,
    standing: &'a Standing,
) -> BoxFuture<'a, Result<Answered, String>> {
    Box::pin(async move {
        let criterion = effective.enabled_criterion(question.id.criterion_id);
        if let Some(pattern) = criterion.and_then(|it| it.pattern.as_ref()) {
            return Ok(Answered {
                explanation: of_pattern(pattern.as_str()),
                standing: standing.clone(),
            });
        }
        let model = options.connectors.as_ref().map_err(String::clone)?.model;
        let plan = Plan::outline(change, effective).await;
        let sizes = Sizes::new(model.context_tokens(), prompt::QUESTION.len());
        let too_long = || ModelError::TooLong { read_tokens: None }.to_string();
        let default_budget = Budget::new(Budget::default_limit(QUESTION_TOKENS));
        let shared = Shared {
            plan: &plan,
            model,
            // Whoever replies could steer look-ups in internal systems, so there are no MCP tools.
            tools: &Tools::new(&plan, &[]),
            budget: options.budget.unwrap_or(&default_budget),
            sizes: sizes.ok_or_else(too_long)?,
            expects_lookups: true,
            halted: OnceLock::new(),
        };
        answer_with(&shared, question, standing.clone()).await
    })
}

fn of_pattern(pattern: &str) -> Explanation {
    Explanation {
        text: format!(
            "No model judged this line. It is a finding because it matches the criterion's \
             pattern, `{}`.",
            crate::text::clip(pattern, 200)
        ),
        grounds: vec![],
        ruling: Ruling::Stands,
        usage: Usage::default(),
    }
}

async fn answer_with(
    shared: &Shared<'_>,
    question: &Question,
    mut standing: Standing,
) -> Result<Answered, String> {
    let claim = claim_of(shared.plan, question, &standing);
    let claim = claim.ok_or("its code is not in the change")?;
    let mut session = Session::new(shared);
    let answer = ask(&mut session, &claim, &question.text).await?;
    let grounds = grounds::read(shared, &answer.code).await?.grounds;
    let has_looked_up = session.evidence.lookups().next().is_some();

    let mut usage = session.usage;
    let ruling = if !answer.refuted {
        Ruling::Stands
    } else if !question.may_withdraw {
        Ruling::Doubted
    } else if !has_looked_up || grounds.is_empty() {
        Ruling::Unfounded
    } else {
        let (tried, cost) = try_to_refute(shared, &claim, &citations(&grounds)).await;
        usage = usage + cost;
        match tried {
            Tried::Refuted(mut refuted) => {
                refuted.evidence.join(session.evidence);
                standing.withdraw(*refuted);
                Ruling::Refuted
            }
            Tried::Confirmed(_) => Ruling::Upheld,
            Tried::Unchecked { cause } => return Err(cause),
        }
    };
    let explanation = Explanation {
        text: aicr_secrets::mask(&answer.answer).into_owned(),
        grounds,
        ruling,
        usage,
    };
    Ok(Answered {
        explanation,
        standing,
    })
}

/// The finding at its place in the diff.
fn claim_of(plan: &Plan<'_>, question: &Question, standing: &Standing) -> Option<Claim> {
    let finding = &question.finding;
    let document = plan.documents.find(&finding.path, finding.criterion_id)?;
    let mut claim = Claim::at(finding, document)?;
    claim.is_cross_file = standing.may_be_cross_file(&claim);
    Some(claim)
}

async fn ask(session: &mut Session<'_>, claim: &Claim, reply: &str) -> Result<Answer, String> {
    let shared = session.shared;
    let criteria = BTreeSet::from([claim.criterion]);
    let conversation = Conversation {
        system: prompt::system(prompt::QUESTION, shared.plan, &criteria),
        answer_schema: Some(schema::of_question()),
        messages: vec![Message::User(prompt::questioning(shared, claim, reply))],
        ..Conversation::default()
    };
    let mut answer = None;
    let read = |reply: &str| match extract::<Answer>(reply, "refuted") {
        Ok(read) => {
            answer = Some(read);
            vec![]
        }
        Err(problem) => vec![problem],
    };
    let asked = session.ask(conversation, read).await;
    asked.map_err(|why| why.to_string())?;
    answer.ok_or_else(|| "the model gave no answer".to_owned())
}

fn citations(grounds: &[Ground]) -> Vec<Citation> {
    grounds.iter().map(Citation::from).collect()
}
