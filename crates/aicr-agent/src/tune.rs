//! Has the model reword a criterion from half of its examples, and tries the wording on all.
//!
//! The entry point is [`tune`].

use std::collections::BTreeSet;

use aicr_insights::{Location, Seen, Trial, Tuning, Verdict};
use aicr_results::{Criterion, Effective, Review, Status, Text, Usage};
use aicr_secrets::{mask, mask_lines_in};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};
use serde::Deserialize;

use crate::change::Change;
use crate::change::document::mark_of;
use crate::conversation::answer::extract;
use crate::conversation::consultation::Consultation;
use crate::conversation::{prompt, schema};
use crate::digest::digest;
use crate::options::{Options, Progress};
use crate::text::{clip, push_line, push_lines, quoted, whole_lines};

/// Of each kind.
const MAX_SHOWN: usize = 8;
const MAX_NOTE_BYTES: usize = 1_000;
const REVIEWS_AT_ONCE: usize = 8;

/// A change, and what one criterion should make of it.
pub struct Sample {
    pub name: String,
    pub change: Change,
    pub expected: Verdict,
    /// Where the findings should be; empty if anywhere will do.
    pub locations: Vec<Location>,
    /// Why it has that label.
    pub note: String,
}

#[derive(Deserialize)]
struct Answer {
    description: Text,
    #[serde(default)]
    rationale: String,
}

/// Refuses what no model could tune, before anything is spent.
pub fn check_tunable(criterion: &Criterion, false_alarms: usize) -> Result<(), String> {
    if criterion.pattern.is_some() {
        return Err(
            "this criterion is decided by its pattern, so its wording changes nothing; \
                    edit its `pattern` or its `paths`"
                .to_owned(),
        );
    }
    if false_alarms < 2 {
        return Err(format!(
            "tuning takes two different false alarms or more, one to learn from and one to try the \
             wording on, and this criterion has {false_alarms}"
        ));
    }
    Ok(())
}

/// `effective` gives the model, the prompt and the MCP servers. An error is the cause of there
/// being no proposal.
pub fn tune<'a>(
    criterion: &'a Criterion,
    effective: &'a Effective,
    samples: &'a [Sample],
    options: &'a Options<'a>,
) -> BoxFuture<'a, Result<Tuning, String>> {
    Box::pin(async move {
        let samples = distinct(samples);
        let of_kind = |kind| {
            samples
                .iter()
                .copied()
                .filter(move |it| it.expected == kind)
        };
        check_tunable(criterion, of_kind(Verdict::Pass).count())?;
        // Every other one, so that as many remain unseen.
        let half = |kind| of_kind(kind).skip(1).step_by(2).take(MAX_SHOWN);
        let shown: Vec<&Sample> = half(Verdict::Pass).chain(half(Verdict::Fail)).collect();

        let mut consultation = Consultation::new(effective, options, prompt::REWORD)?;
        let answer = reword(&mut consultation, criterion, &shown).await?;
        let mut reworded = criterion.clone();
        reworded.description = answer.description;

        let wordings = [criterion, &reworded].map(|criterion| alone_in(effective, criterion));
        let (mut trials, usage) = try_on(&samples, &wordings, options).await;
        for (trial, sample) in trials.iter_mut().zip(&samples) {
            trial.was_shown = shown.iter().any(|it| std::ptr::eq(*it, *sample));
        }
        Ok(Tuning {
            criterion_id: criterion.id,
            current: criterion.description.to_string(),
            proposed: reworded.description.to_string(),
            rationale: mask(&answer.rationale).into_owned(),
            trials,
            usage: usage + consultation.usage,
        })
    })
}

/// The same code under two names would be both seen and unseen. The order is that of the digests,
/// which has nothing to do with how the examples were written down.
fn distinct(samples: &[Sample]) -> Vec<&Sample> {
    let key = |sample: &Sample| digest(&format!("{:?} {}", sample.expected, code_of(sample)));
    let mut seen = BTreeSet::new();
    let mut distinct: Vec<&Sample> = samples.iter().filter(|it| seen.insert(key(it))).collect();
    distinct.sort_by_cached_key(|sample| key(sample));
    distinct
}

fn code_of(sample: &Sample) -> String {
    let mut text = String::new();
    for file in &sample.change.files {
        push_line(&mut text, "File ", &quoted(&file.path));
        let masked = mask_lines_in(&file.path, file.lines.iter().map(|line| &*line.text));
        for (line, code) in file.lines.iter().zip(masked) {
            push_line(&mut text, &format!("{} ", mark_of(line.kind)), &code);
        }
    }
    text
}

async fn reword(
    consultation: &mut Consultation<'_>,
    criterion: &Criterion,
    shown: &[&Sample],
) -> Result<Answer, String> {
    let mut question = String::new();
    push_line(&mut question, "# The criterion: ", &criterion.title);
    push_lines(&mut question, "| ", &criterion.description);
    let bytes_each = consultation.sizes.batch / shown.len().max(1);
    for sample in shown {
        question += match sample.expected {
            Verdict::Pass => "\n# A false alarm, which should pass\n",
            Verdict::Fail => "\n# A right finding, which must still be made\n",
        };
        push_lines(
            &mut question,
            "| ",
            clip(&mask(&sample.note), MAX_NOTE_BYTES),
        );
        question += whole_lines(&code_of(sample), bytes_each);
    }

    let mut answer = None;
    let read = |reply: &str| match extract::<Answer>(reply, "description") {
        Ok(read) => {
            answer = Some(read);
            vec![]
        }
        Err(problem) => vec![problem],
    };
    let asked = consultation.ask(question, schema::of_rewording(), read);
    asked.await.map_err(|why| why.to_string())?;
    answer.ok_or_else(|| "the model gave no answer".to_owned())
}

fn alone_in(effective: &Effective, criterion: &Criterion) -> Effective {
    let mut criterion = criterion.clone();
    criterion.enabled = true;
    effective.clone().with_own_criteria([criterion])
}

/// A trial for each sample, in their order.
async fn try_on(
    samples: &[&Sample],
    [current, proposed]: &[Effective; 2],
    options: &Options<'_>,
) -> (Vec<Trial>, Usage) {
    let quiet = Options {
        on_progress: &|_| (),
        ..options.clone()
    };
    let mut reviews = vec![];
    for sample in samples {
        let review = |effective| crate::review(&sample.change, effective, &quiet);
        let both = futures_util::future::join(review(current), review(proposed));
        reviews.push(both.map(move |reviews| (*sample, reviews)).boxed());
    }
    let mut running = stream::iter(reviews).buffered(REVIEWS_AT_ONCE / 2);
    let mut trials = vec![];
    let mut usage = Usage::default();
    while let Some((sample, (before, after))) = running.next().await {
        usage = usage + before.usage + after.usage;
        let catch = catch_in(sample, &before, &after);
        trials.push(Trial {
            name: sample.name.clone(),
            expected: sample.expected,
            was_shown: false,
            before: seen_in(&before, &catch),
            after: seen_in(&after, &catch),
        });
        (options.on_progress)(Progress {
            done: trials.len(),
            total: samples.len(),
        });
    }
    (trials, usage)
}

/// The places that a review must find to count as flagging the sample. What today's wording catches
/// of it must not be lost, even if that is only a part, or lies beside the labelled lines.
fn catch_in<'a>(sample: &'a Sample, before: &Review, after: &Review) -> Vec<&'a Location> {
    let labelled = sample.locations.iter();
    let caught: Vec<_> = labelled.clone().filter(|it| finds(before, it)).collect();
    if caught.is_empty() && fails(after) {
        return labelled.collect();
    }
    caught
}

/// A note fails nothing, so it neither troubles nor protects anyone.
fn fails(review: &Review) -> bool {
    review.findings.iter().any(|finding| finding.stands())
}

fn finds(review: &Review, location: &Location) -> bool {
    let mut findings = review.findings.iter();
    findings.any(|finding| finding.stands() && location.overlaps(finding))
}

fn seen_in(review: &Review, catch: &[&Location]) -> Seen {
    if let Some(result) = review.criteria.iter().find(|it| it.status == Status::Error) {
        let cause = result.cause().unwrap_or(&result.summary).to_owned();
        return Seen::NoVerdict { cause };
    }
    if fails(review) && catch.iter().all(|location| finds(review, location)) {
        Seen::Flagged
    } else {
        Seen::Clear
    }
}
