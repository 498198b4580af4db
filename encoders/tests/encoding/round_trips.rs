//! Random values of each type come back as they were.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};
use firesteel_encoders::types::{AsDecimal, AsMicros, AsText};
use firesteel_encoders::{Encoder, from_record_batch, to_record_batch};
use jiff::{SignedDuration, Timestamp, civil};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use rust_decimal::Decimal;
use smallvec::SmallVec;
use uuid::Uuid;

use crate::round_trip;

#[track_caller]
fn check<T: Encoder<Ref: PartialEq + std::fmt::Debug> + PartialEq + std::fmt::Debug>(
    values: impl Strategy<Value = T>,
) {
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        cases: 12,
        failure_persistence: None,
        ..Default::default()
    };
    let outcome = TestRunner::new(config).run(&vec(values, 0..20), |rows| {
        round_trip(&rows);
        Ok(())
    });
    outcome.unwrap();
}

fn few<T: Arbitrary, C: FromIterator<T> + std::fmt::Debug>() -> impl Strategy<Value = C> {
    vec(any::<T>(), 0..4).prop_map(C::from_iter)
}

#[test]
fn numbers_and_strings() {
    check(any::<(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize)>());
    check(any::<(f32, f64, bool, char, Box<str>, Arc<str>)>());
    check(any::<String>());
    check((any::<i128>(), any::<u128>()).prop_map(|(a, b)| (a / 2, b / 4)));
    check(any::<u128>().prop_map(Uuid::from_u128));
    check((any::<i64>(), 0..=18u32).prop_map(|(digits, scale)| Decimal::new(digits, scale)));
}

#[test]
fn options_tell_every_level_apart() {
    check(any::<Option<i32>>());
    check(any::<Option<Option<Option<bool>>>>());
    check(any::<(Option<()>, (), Option<(String, Option<char>)>)>());
}

#[test]
fn collections() {
    check(few::<Option<String>, Vec<_>>());
    check(vec(proptest::option::of(few::<i16, Vec<_>>()), 0..4));
    check(any::<(Vec<u8>, Option<Vec<u8>>, [u8; 3], [String; 2], [i8; 0], Box<i32>, Arc<String>)>());
    check((few::<u8, VecDeque<_>>(), few::<i32, SmallVec<[_; 2]>>(), few::<(), Vec<_>>()));
    check((few::<String, BTreeSet<_>>(), few::<(u8, bool), HashSet<_>>(), few::<u8, HashSet<_>>()));
    check((
        few::<(String, Option<i8>), BTreeMap<_, _>>(),
        few::<(i32, (char, u8)), HashMap<_, _>>(),
    ));
}

#[test]
fn dates_and_times() {
    let (days, day_nanos) = (-700_000..2_000_000, 0..86_400_000_000_000i64);
    check((any::<i64>(), days.clone(), day_nanos.clone()).prop_map(|(nanos, days, time)| {
        let instant = DateTime::from_timestamp_nanos(nanos);
        let time = NaiveTime::MIN + TimeDelta::nanoseconds(time);
        let date = NaiveDate::from_epoch_days(days);
        (
            instant,
            instant.naive_utc(),
            date,
            time,
            TimeDelta::nanoseconds(nanos),
            SystemTime::from(instant),
        )
    }));
    check((any::<i64>(), days, day_nanos).prop_map(|(nanos, days, time)| {
        let (span, epoch) = (SignedDuration::from_nanos(nanos), civil::date(1970, 1, 1));
        let date = epoch + SignedDuration::from_hours(24 * i64::from(days));
        let time = civil::Time::midnight() + SignedDuration::from_nanos(time);
        let length = Duration::from_nanos(nanos.unsigned_abs() / 2);
        (Timestamp::UNIX_EPOCH + span, epoch.at(0, 0, 0, 0) + span, date, time, span, length)
    }));
}

#[derive(Encoder, Clone, Copy, Debug, PartialEq)]
enum Colour {
    Red,
    Green,
}

#[derive(Encoder, Clone, Debug, PartialEq)]
enum Switch<T> {
    Off,
    Stuck {},
    On(T),
    Maybe(Option<T>),
    Fading(u8, Colour),
    Timed {
        left: Vec<T>,
        #[encoder(skip)]
        cache: u8,
    },
}

#[derive(Encoder, Clone, Debug, PartialEq)]
struct Lamp {
    switch: Switch<String>,
    watts: Watts,
}

#[derive(Encoder, Clone, Debug, PartialEq)]
struct Watts(u16);

fn lamps() -> impl Strategy<Value = Lamp> {
    let colour = prop_oneof![Just(Colour::Red), Just(Colour::Green)];
    let switch = prop_oneof![
        Just(Switch::Off),
        Just(Switch::Stuck {}),
        any::<String>().prop_map(Switch::On),
        any::<Option<String>>().prop_map(Switch::Maybe),
        (any::<u8>(), colour).prop_map(|(level, colour)| Switch::Fading(level, colour)),
        few().prop_map(|left| Switch::Timed { left, cache: 0 }),
    ];
    (switch, any::<u16>()).prop_map(|(switch, watts)| Lamp { switch, watts: Watts(watts) })
}

#[test]
fn structs_and_enums() {
    check(lamps());
    check(lamps().prop_map(|lamp| lamp.switch));
    check(proptest::option::of(lamps()));
    check(vec(proptest::option::of(lamps()), 0..3));
}

#[test]
fn attributes() {
    #[derive(Encoder, Debug, PartialEq)]
    struct Nothing;

    #[derive(Encoder, Debug, PartialEq)]
    struct Reading {
        #[encoder(flatten)]
        lamp: Lamp,
        #[encoder(flatten)]
        nothing: Nothing,
        #[encoder(with = Option<AsText>)]
        host: Option<Ipv4Addr>,
        #[encoder(with = AsMicros)]
        at: DateTime<Utc>,
        #[encoder(with = Vec<AsDecimal<12, 2>>)]
        costs: Vec<Decimal>,
    }

    let parts = (lamps(), any::<Option<Ipv4Addr>>(), -(1i64 << 60)..1 << 60, few::<i32, Vec<_>>());
    check(proptest::option::of(parts.prop_map(|(lamp, host, micros, cents)| Reading {
        lamp,
        nothing: Nothing,
        host,
        at: DateTime::from_timestamp_micros(micros).unwrap(),
        costs: cents.into_iter().map(|cents| Decimal::new(cents.into(), 2)).collect(),
    })));
}

#[test]
fn more_fields_than_a_tuple_has() {
    #[derive(Encoder, Debug, PartialEq)]
    #[rustfmt::skip]
    struct Wide(u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, #[encoder(skip)] (), u8, i8, i16);

    round_trip(&[Wide(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, (), 12, -13, -14)]);
}

#[test]
fn rows_without_fields_keep_their_count() {
    #[derive(Encoder, Debug, PartialEq)]
    struct Tick {}

    let batch = to_record_batch(&[Tick {}, Tick {}, Tick {}]).unwrap();
    assert_eq!((batch.num_rows(), batch.num_columns()), (3, 0));
    round_trip(&[Tick {}, Tick {}, Tick {}]);
}

#[test]
fn borrowed_forms_are_read_as_owned_ones() {
    let batch = to_record_batch(&[("one", &1i64, Some("two"), &[3u8][..])]).unwrap();
    let owned = ("one".to_owned(), 1i64, Some("two".to_owned()), vec![3u8]);
    assert_eq!(
        from_record_batch::<(String, i64, Option<String>, Vec<u8>)>(&batch).unwrap(),
        [owned]
    );
}

#[test]
fn equal_hash_collections_make_equal_rows() {
    let row =
        || ((0..50).collect::<HashSet<i32>>(), (0..50).zip(1..).collect::<HashMap<i32, i32>>());
    assert_eq!(to_record_batch(&[row()]).unwrap(), to_record_batch(&[row()]).unwrap());
}

#[test]
fn a_value_that_does_not_fit_is_an_error() {
    fn problem<T: Encoder>(value: T) -> String {
        to_record_batch(&[(value,)]).unwrap_err().to_string()
    }
    let far = NaiveDate::from_ymd_opt(9999, 12, 31).unwrap().and_time(NaiveTime::MIN);
    assert!(
        problem(far).starts_with("field `_1`: 9999-12-31T00:00:00 does not fit timestamp_ntz(9)")
    );
    assert!(
        problem(NaiveTime::from_hms_milli_opt(23, 59, 59, 1500).unwrap()).contains("does not fit")
    );
    assert!(problem(Decimal::new(1, 19)).contains("does not fit decimal(38,18) exactly"));
    assert!(problem(Decimal::MAX).contains("does not fit"));
    assert!(problem(u128::MAX).contains("does not fit decimal(38,0)"));
    assert!(problem(Duration::MAX).contains("does not fit duration"));
    assert!(problem(BTreeMap::from([(None::<i8>, 1)])).contains("a map key cannot be null"));
}
