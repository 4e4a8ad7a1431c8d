//! The forge and the model that all histories share, and the outages that each has on them.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::step::Outage;
use super::world::{Criterion, TICKET};
use crate::forge::{Dialect, FakeForge, Fault, Logged};
use crate::model::{AddedLine, Answer, FakeModel, Prompt, Request};

/// Long enough for the next step to come in the middle of a review.
const MODEL_DELAY: Duration = Duration::from_millis(40);
/// A history's repository and its titles have this before its seed.
const TAG: &str = "history-";

pub struct Surroundings {
    pub dialect: Dialect,
    pub forge: FakeForge,
    pub model: FakeModel,
    conditions: AllConditions,
}

/// By the seed of their history.
type AllConditions = Arc<Mutex<BTreeMap<u64, Conditions>>>;

/// How things stand for one history.
#[derive(Debug, Default)]
pub struct Conditions {
    pub outage: Option<Outage>,
    pub was_key_refused: bool,
    /// How often its pull requests were listed since the forge's API was last asked anything else.
    pub idle_sweeps: u32,
}

impl Surroundings {
    pub fn start(dialect: Dialect) -> Self {
        let conditions = AllConditions::default();
        let forge = FakeForge::start(dialect);
        forge.stop_logging();
        let all = conditions.clone();
        forge.set_faults(move |request| {
            let seed = seed_in(&request.path)?;
            all.lock()
                .unwrap()
                .entry(seed)
                .or_default()
                .meet_request(request)
        });

        let all = conditions.clone();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = FakeModel::on(listener, MODEL_DELAY, false, move |request| {
            let seed = seed_in(request.question());
            let error = seed.and_then(|seed| all.lock().unwrap().get_mut(&seed)?.meet_call());
            error.unwrap_or_else(|| answer_truly(request))
        });
        Self {
            dialect,
            forge,
            model,
            conditions,
        }
    }

    pub fn with_conditions<T>(&self, seed: u64, work: impl FnOnce(&mut Conditions) -> T) -> T {
        work(self.conditions.lock().unwrap().entry(seed).or_default())
    }
}

pub fn tag(seed: u64) -> String {
    format!("{TAG}{seed}")
}

fn seed_in(text: &str) -> Option<u64> {
    let (_, rest) = text.split_once(TAG)?;
    rest.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

impl Conditions {
    fn meet_request(&mut self, request: &Logged) -> Option<Fault> {
        let (left, fault) = match &mut self.outage {
            Some(Outage::ForgeRefuses(left @ 1..)) => (left, Fault::Refuse(503, vec![])),
            Some(Outage::ForgeLosesReplies(left @ 1..)) if request.is_write() => {
                (left, Fault::LoseReply(502))
            }
            _ => {
                self.note_activity(request);
                return None;
            }
        };
        *left -= 1;
        self.idle_sweeps = 0;
        Some(fault)
    }

    fn note_activity(&mut self, request: &Logged) {
        let path = &request.path;
        // A sweep also asks git for the branches, and some forges for the repository or its pipelines.
        let last = path.trim_end_matches('/').rsplit('/').next().unwrap();
        let is_repository = last == "+" || last.contains(TAG);
        let may_be_of_a_sweep = path.contains(".git/") || is_repository || last == "pipelines";
        if let Some(state) = request.query.get("state") {
            // Each sweep lists the merged ones too.
            self.idle_sweeps += u32::from(state.starts_with("open"));
        } else if !may_be_of_a_sweep {
            self.idle_sweeps = 0;
        }
    }

    fn meet_call(&mut self) -> Option<Answer> {
        self.idle_sweeps = 0;
        match &mut self.outage {
            Some(Outage::ModelIsOverloaded(left @ 1..)) => {
                *left -= 1;
                Some(Answer::error(529, "overloaded"))
            }
            Some(Outage::ModelRefusesKey(left @ 1..)) => {
                *left -= 1;
                self.was_key_refused = true;
                Some(Answer::error(401, "invalid x-api-key"))
            }
            _ => None,
        }
    }
}

/// A model that makes no mistake, so that any wrong result is the product's.
fn answer_truly(request: &Request) -> Answer {
    let is = |id: u64, criterion: Criterion| {
        request
            .system
            .contains(&format!("[{id}] {}", criterion.title()))
    };
    let has_ticket = request.question().contains(TICKET);
    let breaks = |line: &AddedLine, id: u64| {
        (is(id, Criterion::Judged) && line.text.contains("WRONG"))
            || (is(id, Criterion::Ticket) && line.text.contains("serial =") && !has_ticket)
    };

    let prompt = Prompt::read(request);
    // Only the verifier stands between this gullible answer and a false green.
    if prompt.is_questioned {
        return prompt.explain(request);
    }
    if prompt.is_verifying {
        return prompt.rule(|claim| breaks(&claim.line, claim.line.criteria[0]));
    }
    let mut findings = vec![];
    for line in &prompt.added {
        let broken = line.criteria.iter().filter(|id| breaks(line, **id));
        findings.extend(broken.map(|id| line.finding(*id)));
    }
    Answer::json(prompt.answer(findings))
}
