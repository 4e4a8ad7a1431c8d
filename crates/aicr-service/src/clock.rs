//! Time as the store keeps it.

use std::time::{Duration, SystemTime};

pub(crate) use aicr_insights::DAY;

/// Unix milliseconds.
pub fn now() -> i64 {
    millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

pub(crate) fn millis(duration: Duration) -> i64 {
    signed(duration.as_millis())
}

/// Numbers as the store keeps them.
pub(crate) fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// Days since the Unix epoch, in UTC.
pub(crate) fn today() -> i64 {
    now() / DAY
}

/// How often a backtest or a tuning says that it is alive.
const HEARTBEAT: Duration = Duration::from_secs(5);

/// Calls `beat` at every heartbeat until `work` ends.
pub(crate) async fn with_heartbeat<T, Beat: Future<Output = ()>>(
    work: impl Future<Output = T>,
    beat: impl Fn() -> Beat,
) -> T {
    let stay_alive = async {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            beat().await;
        }
    };
    tokio::select! {
        outcome = work => outcome,
        never = stay_alive => never,
    }
}

pub(crate) fn has_lost_its_node(last_heartbeat: i64) -> bool {
    now() - last_heartbeat > millis(HEARTBEAT * 6)
}
