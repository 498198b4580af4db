//! Writes dates and times as Spark's casts do.

use firesteel_encoders::TimeUnit;

use super::calendar::{CivilDate, split_day};
use super::{Zone, split_ticks};

/// Appends `yyyy-mm-dd`. A year that does not fit four digits gets a sign.
pub fn write_date(out: &mut String, days: i32) {
    let CivilDate { year, month, day } = CivilDate::from_days(days);
    if !(0..=9999).contains(&year) {
        out.push(if year < 0 { '-' } else { '+' });
    }
    write_padded(out, year.unsigned_abs().into(), 4);
    for part in [month, day] {
        out.push('-');
        write_pair(out, part);
    }
}

/// Appends `hh:mm:ss`, and as many digits of a fraction as it needs.
pub fn write_time(out: &mut String, nanos: i64) {
    let seconds = (nanos / 1_000_000_000) as u32;
    write_pair(out, seconds / 3600);
    for part in [seconds / 60 % 60, seconds % 60] {
        out.push(':');
        write_pair(out, part);
    }
    write_fraction(out, (nanos % 1_000_000_000) as u64);
}

/// Appends the date and time that clocks in `zone` show at an instant.
pub fn write_timestamp(out: &mut String, ticks: i64, unit: TimeUnit, zone: &mut Zone) {
    let (instant, extra) = split_ticks(ticks, unit);
    // The offset is added after the split, where it cannot overflow.
    let (days, micros) = split_day(instant);
    let (carry, micros) = split_day(micros + zone.offset(instant));
    write_date(out, days + carry);
    out.push(' ');
    write_time(out, micros * 1000 + extra);
}

/// Appends the date and time of a reading of the clock.
pub fn write_timestamp_ntz(out: &mut String, ticks: i64, unit: TimeUnit) {
    write_timestamp(out, ticks, unit, &mut Zone::utc());
}

/// Appends a point and the digits of `nanos` without trailing zeros, or nothing for zero.
pub(super) fn write_fraction(out: &mut String, nanos: u64) {
    if nanos != 0 {
        out.push('.');
        write_padded(out, nanos, 9);
        out.truncate(out.trim_end_matches('0').len());
    }
}

/// Appends `number` with leading zeros up to `width` digits.
#[inline(always)]
pub(super) fn write_padded(out: &mut String, number: u64, width: usize) {
    match (width, number) {
        (2, ..100) => write_pair(out, number as u32),
        (4, ..10_000) => {
            write_pair(out, number as u32 / 100);
            write_pair(out, number as u32 % 100);
        }
        _ => write_any(out, number, width),
    }
}

fn write_any(out: &mut String, number: u64, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    (digits.len()..width).for_each(|_| out.push('0'));
    out.push_str(digits);
}

#[inline(always)]
fn write_pair(out: &mut String, number: u32) {
    out.push(char::from(b'0' + (number / 10 % 10) as u8));
    out.push(char::from(b'0' + (number % 10) as u8));
}
