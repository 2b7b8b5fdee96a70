//! `--since` and `--until`.

use anyhow::ensure;
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

use crate::{
    cli::output::time,
    domain::{Time, value::seconds::Seconds},
};

#[derive(Clone, Copy, Default, clap::Args)]
pub struct Period {
    /// From this time: 8h (ago), 22:00 (the last, in UTC), 2027-01-04, or RFC 3339
    #[arg(long, value_name = "TIME", value_parser = |text: &str| moment(text, Utc::now()))]
    pub since: Option<Time>,
    /// Up to this time, written like --since
    #[arg(long, value_name = "TIME", value_parser = |text: &str| end(text, Utc::now()))]
    until: Option<End>,
}

#[derive(Clone, Copy)]
struct End {
    at: Time,
    /// It was written without a date, as in 06:00.
    is_time_of_day: bool,
}

impl Period {
    pub fn new(since: Option<Time>, until: Option<Time>) -> Self {
        Self { since, until: until.map(|at| End { at, is_time_of_day: false }) }
    }

    /// `None` if the period is still running. At 03:00, "from 22:00 until 06:00" means tonight.
    pub fn until(self) -> Option<Time> {
        let End { at, is_time_of_day } = self.until?;
        let is_to_come = is_time_of_day && self.since.is_some_and(|since| since >= at);
        (!is_to_come).then_some(at)
    }

    pub fn check(self) -> anyhow::Result<()> {
        let Some((since, until)) = self.since.zip(self.until()) else { return Ok(()) };
        ensure!(
            since < until,
            "--since is not before --until, which were read as {} and {}; give the earlier time \
             to --since",
            time(since),
            time(until)
        );
        Ok(())
    }
}

fn end(text: &str, now: Time) -> Result<End, &'static str> {
    Ok(End { at: moment(text, now)?, is_time_of_day: text.parse::<NaiveTime>().is_ok() })
}

fn moment(text: &str, now: Time) -> Result<Time, &'static str> {
    let exact = DateTime::parse_from_rfc3339(text).ok().map(|time| time.to_utc());
    let dated = || {
        let timed = NaiveDateTime::parse_from_str(&text.replace('T', " "), "%Y-%m-%d %H:%M");
        let whole = || text.parse::<NaiveDate>().map(|day| day.and_time(NaiveTime::MIN));
        timed.or_else(|_| whole()).ok().map(|time| time.and_utc())
    };
    let on_the_clock = || {
        let today = now.with_time(text.parse().ok()?).single()?;
        today.checked_sub_signed(TimeDelta::days((today > now).into()))
    };
    let ago = || {
        // A bare number could be an hour, a year or seconds.
        let length: Seconds =
            Some(text).filter(|it| it.ends_with(char::is_alphabetic))?.parse().ok()?;
        now.checked_sub_signed(TimeDelta::seconds(length.get().into()))
    };
    exact.or_else(dated).or_else(on_the_clock).or_else(ago).ok_or(
        "write how long ago (8h, up to 30d), or a time in UTC (22:00, 2027-01-04, \
         \"2027-01-04 22:00\"), or one with an offset (2027-01-04T22:00:00+01:00)",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_write_them() {
        let now = "2027-01-05T09:00:00Z".parse().unwrap();
        for (text, meant) in [
            ("8h", "2027-01-05T01:00:00Z"),
            ("22:00", "2027-01-04T22:00:00Z"),
            ("06:30", "2027-01-05T06:30:00Z"),
            ("2027-01-04", "2027-01-04T00:00:00Z"),
            ("2027-01-04 22:00", "2027-01-04T22:00:00Z"),
            ("2027-01-04T22:00:00+01:00", "2027-01-04T21:00:00Z"),
        ] {
            assert_eq!(moment(text, now), Ok(meant.parse().unwrap()), "{text}");
        }
        for text in ["", "22", "25:00", "last night", "99999999999999999999h"] {
            assert!(moment(text, now).is_err(), "{text}");
        }
    }

    #[test]
    fn a_night_that_is_still_running_has_no_end() {
        let at = |text: &str| text.parse::<Time>().unwrap();
        for (now, until) in [
            ("2027-01-04T23:00:00Z", None),
            ("2027-01-05T03:00:00Z", None),
            ("2027-01-05T09:00:00Z", Some(at("2027-01-05T06:00:00Z"))),
        ] {
            let (since, end) = (moment("22:00", at(now)).ok(), end("06:00", at(now)).ok());
            let night = Period { since, until: end };
            assert_eq!((since, night.until()), (Some(at("2027-01-04T22:00:00Z")), until), "{now}");
            assert!(night.check().is_ok(), "{now}");
        }
    }

    #[test]
    fn any_other_end_before_the_start_is_refused() {
        let now = "2027-01-05T03:00:00Z".parse().unwrap();
        for text in ["8h", "2027-01-04 06:00"] {
            let period = Period { since: moment("22:00", now).ok(), until: end(text, now).ok() };
            assert!(period.check().is_err(), "{text}");
        }
    }
}
