//! Keeps under GitLab.com's limit of 60 new notes a minute.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A little under the limit, since requests do not arrive as evenly as they leave.
const NOTES: usize = 55;
const MINUTE: Duration = Duration::from_secs(60);

/// The latest turns that were given, the oldest first.
#[derive(Default)]
pub(super) struct Pace(VecDeque<Instant>);

impl Pace {
    pub fn next_turn(&mut self, now: Instant) -> Instant {
        let mut turn = now;
        if self.0.len() == NOTES
            && let Some(oldest) = self.0.pop_front()
        {
            turn = now.max(oldest + MINUTE);
        }
        self.0.push_back(turn);
        turn
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_minute_has_sixty_turns_and_a_few_notes_do_not_wait() {
        let start = Instant::now();
        let mut pace = Pace::default();
        let asked = (0..200).map(|n| start + Duration::from_millis(100 * n));
        let turns: Vec<_> = asked.map(|now| pace.next_turn(now)).collect();
        assert_eq!(turns[40], start + Duration::from_secs(4));
        assert!(turns.windows(60).all(|it| it[59] - it[0] >= MINUTE));
    }
}
