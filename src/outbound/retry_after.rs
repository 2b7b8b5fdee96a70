//! How long a reply asks its caller to wait.

use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::{
    StatusCode,
    header::{DATE, HeaderMap, RETRY_AFTER},
};

/// For a 429 that does not say how long.
const DEFAULT_WAIT: Duration = Duration::from_secs(10);

pub fn of(status: StatusCode, headers: &HeaderMap) -> Option<Duration> {
    match status {
        StatusCode::TOO_MANY_REQUESTS => stated(headers).or(Some(DEFAULT_WAIT)),
        StatusCode::SERVICE_UNAVAILABLE => stated(headers),
        _ => None,
    }
}

/// The header holds seconds or a date. A date is by the other side's clock, which `Date` gives.
fn stated(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let date = |name| Some(DateTime::parse_from_rfc2822(text(name)?).ok()?.to_utc());
    let until_date = || {
        let wait = date(RETRY_AFTER)? - date(DATE).unwrap_or_else(Utc::now);
        Some(wait.to_std().unwrap_or_default())
    };
    text(RETRY_AFTER)?.parse().ok().map(Duration::from_secs).or_else(until_date)
}

#[cfg(test)]
mod tests {
    use super::{DATE, HeaderMap, RETRY_AFTER, StatusCode, of};

    #[test]
    fn the_wait_is_seconds_or_a_date_by_the_other_sides_clock() {
        for (status, header, seconds) in [
            (429, Some("120"), Some(120)),
            (503, Some("Mon, 04 Jan 2027 09:01:30 GMT"), Some(90)),
            (429, Some("Mon, 04 Jan 2027 08:00:00 GMT"), Some(0)),
            (429, Some("soon"), Some(10)),
            (429, None, Some(10)),
            (503, None, None),
            (500, Some("120"), None),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert(DATE, "Mon, 04 Jan 2027 09:00:00 GMT".parse().unwrap());
            headers.extend(header.map(|text| (RETRY_AFTER, text.parse().unwrap())));
            let wait = of(StatusCode::from_u16(status).unwrap(), &headers);
            assert_eq!(wait.map(|wait| wait.as_secs()), seconds, "{status} {header:?}");
        }
    }
}
