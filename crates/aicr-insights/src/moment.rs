//! A time as people type it.

use std::str::FromStr;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use crate::history::DAY;

/// Fewer digits are more likely a year, a date or seconds than Unix milliseconds.
const LEAST_DIGITS_OF_MILLIS: usize = 12;

/// A time, a day in UTC, or a while ago.
#[derive(Debug, Clone, Copy)]
pub enum Moment {
    At(Timestamp),
    Day(Date),
    Ago(Span),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "must be a while such as `30d` or `6w`, a date such as `2026-12-01`, a time such as \
     `2026-12-01T09:00:00Z`, or Unix milliseconds"
)]
pub struct InvalidMoment;

impl FromStr for Moment {
    type Err = InvalidMoment;

    fn from_str(text: &str) -> Result<Self, InvalidMoment> {
        let text = text.trim();
        if let Ok(millis) = text.parse::<i64>() {
            let time = Timestamp::from_millisecond(millis).ok();
            let time = time.filter(|_| text.len() >= LEAST_DIGITS_OF_MILLIS);
            return time.map(Self::At).ok_or(InvalidMoment);
        }
        if let Ok(time) = text.parse() {
            return Ok(Self::At(time));
        }
        if let Ok(day) = Date::strptime("%Y-%m-%d", text) {
            return Ok(Self::Day(day));
        }
        match text.parse::<Span>() {
            // `3m` may as well mean months as minutes.
            Ok(span) if span.get_minutes() == 0 => Ok(Self::Ago(span.abs())),
            _ => Err(InvalidMoment),
        }
    }
}

impl Moment {
    /// Its first millisecond.
    pub fn start(self, now: i64) -> Result<i64, InvalidMoment> {
        let time = match self {
            Self::At(time) => return Ok(time.as_millisecond()),
            Self::Day(day) => day.to_zoned_datetime(TimeZone::UTC),
            Self::Ago(span) => Timestamp::from_millisecond(now)
                .and_then(|now| now.to_zoned_datetime(TimeZone::UTC).checked_sub(span)),
        };
        let time = time.map_err(|_| InvalidMoment)?;
        Ok(time.timestamp().as_millisecond())
    }

    /// Its last millisecond, so that a period "until" a day includes that day.
    pub fn end(self, now: i64) -> Result<i64, InvalidMoment> {
        match self {
            Self::Day(_) => Ok(self.start(now)? + DAY - 1),
            _ => self.start(now),
        }
    }
}

/// Unix milliseconds as `2026-12-01T09:00:00Z`.
pub fn iso_time(millis: i64) -> String {
    let time = Timestamp::from_millisecond(millis).unwrap_or_default();
    time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 2027-01-15T08:00:00Z.
    const NOW: i64 = 1_800_000_000_000;

    fn start(text: &str) -> Result<String, InvalidMoment> {
        Ok(iso_time(text.parse::<Moment>()?.start(NOW)?))
    }

    #[test]
    fn each_way_to_type_a_time_is_read() {
        for (text, time) in [
            ("30d", "2026-12-16T08:00:00Z"),
            ("2 weeks ago", "2027-01-01T08:00:00Z"),
            ("3mo", "2026-10-15T08:00:00Z"),
            (" 2026-12-01", "2026-12-01T00:00:00Z"),
            ("2026-12-01T09:00:00+01:00", "2026-12-01T08:00:00Z"),
            ("1800000000000", "2027-01-15T08:00:00Z"),
        ] {
            assert_eq!(start(text).as_deref(), Ok(time), "{text}");
        }
    }

    #[test]
    fn what_is_ambiguous_is_refused() {
        for text in [
            "30",
            "3m",
            "1800000000",
            "01/02/2026",
            "2026-12-01T09:00",
            "",
        ] {
            assert_eq!(start(text), Err(InvalidMoment), "{text}");
        }
    }

    #[test]
    fn a_day_ends_at_midnight() {
        let end = "2026-12-01".parse::<Moment>().unwrap().end(NOW).unwrap();
        assert_eq!(iso_time(end), "2026-12-01T23:59:59Z");
    }
}
