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
    #[arg(long, value_name = "TIME", value_parser = |text: &str| moment(text, Utc::now()))]
    pub until: Option<Time>,
}

impl Period {
    pub fn check(self) -> anyhow::Result<()> {
        let Some((since, until)) = self.since.zip(self.until) else { return Ok(()) };
        ensure!(
            since < until,
            "--since is not before --until, which were read as {} and {}; write their dates, or \
             leave out an --until that is still to come",
            time(since),
            time(until)
        );
        Ok(())
    }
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
}
