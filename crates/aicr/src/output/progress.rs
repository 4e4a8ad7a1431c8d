//! Progress on standard error, if that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// It appears when it is first shown, and is gone once dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(activity: &'static str) -> Self {
        let style = ProgressStyle::with_template("{spinner} {msg} {pos}/{len} · {elapsed}")
            .unwrap_or(ProgressStyle::default_spinner());
        Self(
            ProgressBar::no_length()
                .with_message(activity)
                .with_style(style),
        )
    }

    pub fn show(&self, done: usize, total: usize) {
        let is_first_time = self.0.length().is_none();
        if is_first_time && !self.0.is_hidden() {
            self.0.enable_steady_tick(Duration::from_millis(100));
        }
        self.0.set_length(total as u64);
        self.0.set_position(done as u64);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
