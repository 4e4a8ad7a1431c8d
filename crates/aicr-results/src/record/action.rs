//! What to do about a pull request next.

use super::{stage::Stage, view::View};

/// What is asked of a pull request, from least to most. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Request {
    /// Bring it up to date, and review it if its subject is new.
    Look,
    /// Also publish it again.
    Publish,
    /// Also review it if it was left alone so far, or if its review met an outage.
    Review,
    /// Also retry whatever has no verdict, and review a draft.
    Retry,
    /// Judge everything anew.
    Afresh,
}

/// What the next action depends on beside the view.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Circumstances {
    /// Where it is in its life.
    pub stage: Stage,
    /// Whether it was open before its repository came under review, and has not changed since.
    pub is_left_alone: bool,
    /// Whether any criterion is enabled.
    pub has_criteria: bool,
    /// Whether a review could start now.
    pub has_slot: bool,
    /// Whether the forge shows this view.
    pub is_published: bool,
}

/// One step. After any but `Wait` and `Nothing`, ask again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Make the forge show the view.
    Publish,
    /// Judge the subject.
    Review,
    /// A review is due, and cannot start yet.
    Wait,
    /// All is as it should be.
    Nothing,
}

/// An action, and why.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NextAction {
    /// What to do.
    pub action: Action,
    /// In words for a log or a page.
    pub reason: &'static str,
}

/// Publishing comes first, so that an outdated pass is gone before anything is waited for.
pub fn next_action(view: &View, request: Request, circumstances: Circumstances) -> NextAction {
    if !circumstances.is_published {
        return Action::Publish.because("the forge does not show what holds now");
    }
    let next = review_or_nothing(view, request, circumstances);
    if next.action == Action::Review && !circumstances.has_slot {
        return Action::Wait.because("other reviews take up every slot");
    }
    next
}

impl Action {
    fn because(self, reason: &'static str) -> NextAction {
        NextAction {
            action: self,
            reason,
        }
    }
}

fn review_or_nothing(view: &View, request: Request, circumstances: Circumstances) -> NextAction {
    let results = view.results.as_ref();
    let lacks_a_verdict = results.is_some_and(|results| !results.is_complete());
    let met_an_outage = results.is_some_and(|results| results.outage);
    if view.is_settled(circumstances.stage) {
        Action::Nothing.because("it is closed, or its repository was offboarded")
    } else if !circumstances.has_criteria && !view.has_history {
        Action::Nothing.because("no criterion is enabled")
    } else if request == Request::Afresh {
        Action::Review.because("someone asked for it to be judged afresh")
    } else if view.is_running {
        Action::Review.because("its review was interrupted")
    } else if circumstances.is_left_alone && request < Request::Review {
        Action::Nothing.because("it was open before its repository was onboarded")
    } else if view.is_held_as_draft(circumstances.stage) && request < Request::Retry {
        Action::Nothing.because("it is a draft")
    } else if !view.is_judged {
        Action::Review.because("nothing has judged it as it is now")
    } else if met_an_outage && request >= Request::Review {
        Action::Review.because("its review met an outage")
    } else if lacks_a_verdict && request >= Request::Retry {
        Action::Review.because("someone asked to retry what has no verdict")
    } else {
        Action::Nothing.because("its verdicts stand")
    }
}
