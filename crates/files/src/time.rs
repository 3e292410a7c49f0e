//! Times as files spell them. One without an offset is UTC, wherever the import runs.

use fanline_model::Time;
use jiff::{
    Timestamp, civil,
    fmt::{rfc2822, strtime},
    tz::Offset,
};

use crate::{cell::is_integer, excerpt};

/// From here a number is milliseconds: as seconds it is the year 5138, and as milliseconds 1973.
const MILLISECONDS_FROM: i64 = 100_000_000_000;
/// The day numbers that spreadsheets give to the years 1970 to 2099.
const SPREADSHEET_DAYS: std::ops::Range<i64> = 25_569..73_051;

const DATES: [&str; 7] =
    ["%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"];
const CLOCKS: [&str; 7] =
    ["", " %I:%M %p", " %I:%M:%S %p", " %H:%M", " %H:%M:%S%.f", " %H:%M:%S%.f %z", " %H:%M:%S%.f %:z"];
/// The spelling of Twitter's archives.
const WEEKDAY_FIRST: &str = "%a %b %d %H:%M:%S %z %Y";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// A date such as `13.02.2026`, with what follows it.
pub struct YearLast<'a> {
    first: u8,
    second: u8,
    rest: &'a str,
}

pub fn year_last(text: &str) -> Option<YearLast<'_>> {
    let mut parts = text.splitn(3, ['/', '.', '-']);
    let (first, second, rest) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?);
    (rest.bytes().take_while(u8::is_ascii_digit).count() == 4).then_some(YearLast { first, second, rest })
}

impl DateOrder {
    pub fn shown_by(date: YearLast) -> Option<DateOrder> {
        match (date.first, date.second) {
            (13.., _) => Some(DateOrder::DayFirst),
            (_, 13..) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}

/// Whether a value looks like a time, even one that is ambiguous. A number does from 2001 to 2033.
pub fn is_likely(text: &str) -> bool {
    match text.parse::<f64>() {
        Ok(number) => (1e9..2e9).contains(&number) || (1e12..2e12).contains(&number),
        Err(_) => text.len() < 64 && (has_year_last(text) || parse(text, None).is_ok()),
    }
}

/// MySQL and Go write these dates for "never".
pub fn is_never(text: &str) -> bool {
    text.starts_with("0000-00-00") || text.starts_with("0001-01-01")
}

pub fn is_future(text: &str) -> bool {
    parse(text, None).is_ok_and(|time| time.0 > Timestamp::now().as_microsecond())
}

pub fn parse(text: &str, order: Option<DateOrder>) -> Result<Time, String> {
    let text = text.trim();
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let time = if is_integer(whole) && fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        from_unix(whole, fraction)
    } else if let (Some(YearLast { first, second, rest }), Some(order)) = (year_last(text), order) {
        let (day, month) = if order == DateOrder::DayFirst { (first, second) } else { (second, first) };
        let (year, clock) = rest.split_at(4);
        from_calendar(&format!(
            "{year}-{month:02}-{day:02}{}",
            clock.trim_start_matches(',').trim_end_matches(" UTC")
        ))
    } else {
        from_calendar(text.strip_suffix(" UTC").unwrap_or(text))
    };
    time.map_err(|cause| {
        format!("{} {cause}; write it as 2026-01-31 09:30:00, RFC 3339, or Unix seconds", excerpt(text))
    })
}

fn from_unix(whole: &str, fraction: &str) -> Result<Time, &'static str> {
    let number = whole.parse::<i64>().ok().filter(|it| it.unsigned_abs() < 100 * MILLISECONDS_FROM as u64);
    let number = number.ok_or("is too large for Unix seconds or milliseconds")?;
    if SPREADSHEET_DAYS.contains(&number) {
        return Err("looks like a spreadsheet's day number, not like Unix seconds");
    }
    let packed_date = whole.get(..8).and_then(|date| date.parse::<civil::Date>().ok());
    if matches!(whole.len(), 8 | 12) && packed_date.is_some_and(|date| (1970..2100).contains(&date.year())) {
        return Err("could be a date or a Unix time");
    }
    let digits = if number.abs() < MILLISECONDS_FROM { 6 } else { 3 };
    let micros = format!("{whole}{fraction:0<digits$.digits$}").parse().ok();
    micros.and_then(|micros| Timestamp::from_microsecond(micros).ok()).map_or(Err("is out of range"), checked)
}

fn from_calendar(text: &str) -> Result<Time, &'static str> {
    let utc = |time: civil::DateTime| Offset::UTC.to_timestamp(time).ok();
    let spelt = |format: &str| {
        let parts =
            strtime::parse(format, text).ok().filter(|it| it.year().is_some_and(|year| year >= 1000))?;
        parts.offset().unwrap_or(Offset::UTC).to_timestamp(parts.to_datetime().ok()?).ok()
    };
    let time = (text.parse().ok())
        // Brackets would name a time zone, which this parser reads past.
        .or_else(|| text.parse().ok().filter(|_| !text.contains('[')).and_then(utc))
        .or_else(|| {
            DATES
                .iter()
                .flat_map(|date| CLOCKS.map(|clock| spelt(&format!("{date}{clock}"))))
                .flatten()
                .next()
        })
        .or_else(|| spelt(WEEKDAY_FIRST))
        .or_else(|| rfc2822::DateTimeParser::new().parse_timestamp(text).ok());
    match time {
        Some(time) => checked(time),
        None if has_year_last(text) => {
            Err("is ambiguous: such dates put the day first in some places, and the month in others")
        }
        None => Err("is not a time"),
    }
}

fn has_year_last(text: &str) -> bool {
    let parts: Vec<&str> = text.split(' ').next().unwrap_or_default().split(['/', '.', '-']).collect();
    parts.len() == 3 && parts[0].len() <= 2 && parts.iter().all(|part| is_integer(part))
}

fn checked(time: Timestamp) -> Result<Time, &'static str> {
    time.to_string().parse().map_err(|_| "is out of range")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Time, String> {
        super::parse(text, None)
    }

    #[test]
    fn every_spelling_of_an_instant_gives_that_instant() {
        let spellings = [
            "2026-01-31T09:30:00Z",
            "2026-01-31t15:00:00+05:30",
            "2026-01-31T10:30:00+0100",
            "2026-01-31 09:30:00",
            "2026-01-31T09:30",
            "2026-01-31 9:30",
            "2026-01-31 9:30 AM",
            "2026-01-31 09:30:00+00",
            "2026-01-31 04:30:00.000-05",
            "2026-01-31 10:30:00 +0100",
            "2026-01-31 09:30:00 UTC",
            "2026/01/31 09:30:00",
            "31 Jan 2026 09:30",
            "January 31, 2026 09:30:00",
            "Sat Jan 31 09:30:00 +0000 2026",
            "Sat, 31 Jan 2026 09:30:00 GMT",
            " 1769851800 ",
            "1769851800.0",
            "1769851800000",
        ];
        for text in spellings {
            assert_eq!(parse(text), Ok(Time(1_769_851_800_000_000)), "{text}");
        }
    }

    #[test]
    fn fractions_are_kept_to_the_microsecond() {
        for text in ["1769851800.1234567", "1769851800123.456", "2026-01-31 09:30:00.123456"] {
            assert_eq!(parse(text), Ok(Time(1_769_851_800_123_456)), "{text}");
        }
        assert_eq!(parse("-0.5"), Ok(Time(-500_000)));
        assert_eq!(parse("3"), Ok(Time(3_000_000)));
    }

    #[test]
    fn what_could_be_two_times_or_none_is_refused_with_the_cause() {
        let refused = [
            ("01/02/2026", "ambiguous"),
            ("31.01.2026 09:30", "ambiguous"),
            ("01/02/03", "ambiguous"),
            ("01-02-03", "ambiguous"),
            ("46053", "spreadsheet"),
            ("46053.395833", "spreadsheet"),
            ("20260131", "a date or a Unix time"),
            ("1769851800000000", "too large"),
            ("1.76985E+12", "not a time"),
            ("2026-02-30", "not a time"),
            ("2026-01-31 09:30:00 CET", "not a time"),
            ("2026-01-31T09:30[Europe/Paris]", "not a time"),
            ("0000-01-01", "out of range"),
        ];
        for (text, cause) in refused {
            assert!(parse(text).is_err_and(|error| error.contains(cause)), "{text}: {:?}", parse(text));
        }
    }
}
