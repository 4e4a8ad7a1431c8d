//! Finds the comments that are addressed to us and have no answer yet.

use std::collections::{BTreeMap, BTreeSet};

use aicr_forge::{Forge, ForgeError, PostedCommand};
use aicr_render::Marker;
use aicr_render::plan::{Answer, CommandKey, OurComments};
use aicr_results::{Fingerprint, Said, Text};

pub struct Unanswered {
    pub command: PostedCommand,
    pub said: Said,
    pub login: Text,
    pub can_write: bool,
    /// The findings whose comments are in its thread.
    pub thread: Vec<Fingerprint>,
}

impl Unanswered {
    /// Those among `ours`, apart from any that were `heard` or whose `answers` are on their way.
    pub async fn among(
        forge: &dyn Forge,
        ours: &OurComments,
        heard: &BTreeSet<CommandKey>,
        answers: &[Answer],
    ) -> Result<Vec<Self>, ForgeError> {
        let mut unanswered = vec![];
        let mut writers: BTreeMap<&str, bool> = BTreeMap::new();
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for command in ours.commands() {
            let author = command.author.as_str();
            let earlier = counts.get(author).copied().unwrap_or(0);
            counts.insert(author, earlier + 1);

            let key = command.key();
            let is_on_its_way = answers.iter().any(|answer| answer.key == key);
            if ours.has(Marker::Answer(key)) || heard.contains(&key) || is_on_its_way {
                continue;
            }
            let can_write = match writers.get(author) {
                Some(can_write) => *can_write,
                None => aicr_pull::can_write(forge, author).await?,
            };
            writers.insert(author, can_write);
            if !aicr_pull::is_ignored(can_write, earlier) {
                unanswered.extend(Self::new(ours, command, can_write));
            }
        }
        Ok(unanswered)
    }

    fn new(ours: &OurComments, command: &PostedCommand, can_write: bool) -> Option<Self> {
        Some(Self {
            said: command.said()?,
            login: Text::new(&command.author)?,
            command: command.clone(),
            can_write,
            thread: ours.findings_beside(command),
        })
    }

    /// Whether it validly asks for a review.
    pub fn is_rerun(&self) -> bool {
        self.said.has_rerun() && self.can_write && !self.command.is_edited
    }
}
