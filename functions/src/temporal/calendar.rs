//! The proleptic Gregorian calendar, on day numbers that count from 1970-01-01.

/// Microseconds in a second.
pub const SECOND: i64 = 1_000_000;
/// Microseconds in a minute.
pub const MINUTE: i64 = 60 * SECOND;
/// Microseconds in an hour.
pub const HOUR: i64 = 60 * MINUTE;
/// Microseconds in a day of 24 hours.
pub const DAY: i64 = 24 * HOUR;

/// Days in 400 years, after which leap years and weekdays repeat.
pub(crate) const CYCLE_DAYS: i64 = 146_097;
/// Counting from this many cycles before the year 0 keeps every 32-bit year positive.
const CYCLES_BACK: i64 = 6_000_000;
/// Days from the March 1 where that count starts to 1970-01-01.
const EPOCH: i64 = CYCLES_BACK * CYCLE_DAYS + 719_468;

/// A day as people write it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CivilDate {
    /// The year, with 0 for 1 BC.
    pub year: i32,
    /// From 1 to 12.
    pub month: u32,
    /// From 1 to 31.
    pub day: u32,
}

impl CivilDate {
    /// The date, if the calendar has it.
    #[inline]
    pub fn new(year: i32, month: u32, day: u32) -> Option<Self> {
        let exists = (1..=12).contains(&month) && day >= 1 && day <= month_length(year, month);
        exists.then_some(Self { year, month, day })
    }

    /// The date of a day number.
    #[inline]
    pub fn from_days(days: i32) -> Self {
        // Neri and Schneider's method. Years start in March, so that the leap day comes last.
        let quarter_days = 4 * (i64::from(days) + EPOCH) as u64 + 3;
        let century = quarter_days / CYCLE_DAYS as u64;
        let in_century = (quarter_days % CYCLE_DAYS as u64) as u32 | 3;
        let day_of_year = in_century % 1461 / 4;
        let month_and_day = 2141 * day_of_year + 197_913;
        let is_next_year = u32::from(day_of_year >= 306);
        let year = 100 * century as i64 + i64::from(in_century / 1461 + is_next_year);
        Self {
            year: (year - 400 * CYCLES_BACK) as i32,
            month: (month_and_day >> 16) - 12 * is_next_year,
            day: (month_and_day & 0xFFFF) / 2141 + 1,
        }
    }

    /// The day number, which for the farthest years is beyond a `date`.
    #[inline]
    pub fn days(self) -> i64 {
        let is_early = self.month <= 2;
        let year = (i64::from(self.year) + 400 * CYCLES_BACK) as u64 - u64::from(is_early);
        let month = self.month + 12 * u32::from(is_early);
        let day_of_year = (979 * month - 2919) / 32 + self.day - 1;
        (1461 * year / 4 - year / 100 + year / 400 + u64::from(day_of_year)) as i64 - EPOCH
    }

    /// Months since January of the year 0.
    pub(crate) fn months(self) -> i64 {
        i64::from(self.year) * 12 + i64::from(self.month) - 1
    }

    pub(crate) fn quarter(self) -> u32 {
        self.month.div_ceil(3)
    }

    pub(crate) fn day_of_year(self) -> u32 {
        (self.days() - Self { month: 1, day: 1, ..self }.days()) as u32 + 1
    }

    pub(crate) fn last_of_month(self) -> Self {
        Self { day: month_length(self.year, self.month), ..self }
    }
}

#[inline]
fn month_length(year: i32, month: u32) -> u32 {
    match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        _ => 30 | (month ^ (month >> 3)),
    }
}

/// The same day so many months later, or the last of that month if it is too short.
pub(crate) fn add_months(days: i32, months: i64) -> Option<i32> {
    let date = CivilDate::from_days(days);
    let months = date.months().checked_add(months)?;
    let (year, month) = (months.div_euclid(12).try_into().ok()?, months.rem_euclid(12) as u32 + 1);
    CivilDate { year, month, day: date.day.min(month_length(year, month)) }.days().try_into().ok()
}

/// The day of the week, with 0 for Monday.
#[inline]
pub(crate) fn weekday(days: i32) -> i32 {
    (i64::from(days) + 3).rem_euclid(7) as i32
}

/// The year and week by ISO 8601, in which a week belongs to the year of its Thursday.
pub(crate) fn iso_week(days: i32) -> (i32, i32) {
    let thursday = CivilDate::from_days(days.saturating_add(3 - weekday(days)));
    (thursday.year, thursday.day_of_year().div_ceil(7) as i32)
}

/// The day number and the microseconds since midnight of a reading of the clock.
#[inline]
pub(crate) fn split_day(local: i64) -> (i32, i64) {
    (local.div_euclid(DAY) as i32, local.rem_euclid(DAY))
}

/// The reading of the clock `micros` after midnight of a day.
#[inline]
pub(crate) fn join_day(days: impl Into<i64>, micros: i64) -> Option<i64> {
    (i128::from(days.into()) * i128::from(DAY) + i128::from(micros)).try_into().ok()
}

/// Microseconds since midnight, if a clock can show this time.
#[inline]
pub(crate) fn time_of_day(hour: u32, minute: u32, second: u32) -> Option<i64> {
    let exists = hour < 24 && minute < 60 && second < 60;
    exists.then(|| i64::from(hour * 3600 + minute * 60 + second) * SECOND)
}

pub(crate) const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub(crate) const DAY_NAMES: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_counting_day_by_day() {
        let mut date = CivilDate { year: 1570, month: 1, day: 1 };
        for days in -CYCLE_DAYS..=366 {
            assert_eq!((CivilDate::from_days(days as i32), date.days()), (date, days));
            date = CivilDate::new(date.year, date.month, date.day + 1)
                .or(CivilDate::new(date.year, date.month + 1, 1))
                .unwrap_or(CivilDate { year: date.year + 1, month: 1, day: 1 });
        }
    }

    #[test]
    fn reaches_both_ends_of_the_date_type() {
        for (days, year, month, day) in [(i32::MIN, -5877641, 6, 23), (i32::MAX, 5881580, 7, 11)] {
            let date = CivilDate { year, month, day };
            assert_eq!((CivilDate::from_days(days), date.days()), (date, days.into()));
        }
        assert_eq!(add_months(i32::MAX, 1), None);
    }
}
