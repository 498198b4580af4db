use crate::temporal::calendar::{CivilDate, MONTH_NAMES};
use crate::temporal::{parse_time, write_date, write_time};

/// Which comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DayOrder {
    /// That is the first of February.
    DayFirst,
    /// That is the second of January.
    MonthFirst,
}

/// Spells a date, and a time after it, as ISO 8601 does.
///
/// It takes `2024/1/31`, `31 Jan 2024`, `31-JAN-2024` and `January 31, 2024`, and, given their
/// order, `31/01/2024`, `31.01.2024` and `1-31-2024`.
pub(super) fn respell<'a>(
    text: &str,
    order: Option<DayOrder>,
    out: &'a mut String,
) -> Option<&'a str> {
    let (first, rest) = split_word(text);
    let separator = rest.chars().next().filter(|separator| "/.- ".contains(*separator))?;
    let (second, rest) = split_word(&rest[1..]);
    let (third, time) = split_word(rest.strip_prefix(", ").or(rest.strip_prefix(separator))?);
    let (year, month, day) = if first.len() == 4 && matches!(separator, '/' | '-') {
        (first, short_number(second)?, third)
    } else if let Some(month) = month_named(second) {
        (third, month, first)
    } else if let Some(month) = month_named(first) {
        (third, month, second)
    } else {
        match order.filter(|_| separator != ' ')? {
            DayOrder::DayFirst => (third, short_number(second)?, first),
            DayOrder::MonthFirst => (third, short_number(first)?, second),
        }
    };
    let year = year.parse().ok().filter(|_| year.len() == 4)?;
    out.clear();
    write_date(out, CivilDate::new(year, month, short_number(day)?)?.days() as i32);
    if !time.is_empty() {
        let time = time.strip_prefix(',').unwrap_or(time).strip_prefix(' ')?;
        out.push(' ');
        match parse_time(time.as_bytes()).filter(|_| time.ends_with(['M', 'm'])) {
            Some(nanos) => write_time(out, nanos),
            None => out.push_str(time),
        }
    }
    Some(out)
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_alphanumeric).count())
}

fn short_number(word: &str) -> Option<u32> {
    word.parse().ok().filter(|_| word.len() <= 2)
}

fn month_named(word: &str) -> Option<u32> {
    let is_named =
        |name: &&str| [name, &name[..3]].iter().any(|name| name.eq_ignore_ascii_case(word));
    MONTH_NAMES.iter().position(is_named).map(|index| index as u32 + 1)
}
