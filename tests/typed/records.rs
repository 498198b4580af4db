//! `record!`, typed windows and the steps on whole rows.

use firesteel::{AsDecimal, AsMicros, AsRounded};
use jiff::Timestamp;
use rust_decimal::Decimal;

use super::*;

fn session() -> Session {
    Session::builder().threads(3).batch_rows(2).time_zone("UTC").build().unwrap()
}

#[derive(Encoder, Debug, PartialEq)]
struct Span {
    first: i64,
    count: i64,
}

#[derive(Encoder, Debug, PartialEq)]
struct Summary {
    #[encoder(rename = "key")]
    odd: bool,
    #[encoder(flatten)]
    span: Span,
    last: Option<i64>,
    nested: Option<Option<i64>>,
    version: i32,
    #[encoder(skip)]
    note: String,
}

#[test]
fn aggregates_make_a_struct() {
    let groups = session().range(0..5).group_by(|n| (n % 2).eq(1));
    let summaries = groups.agg(|n| {
        let (span, nested) =
            (record!(Span { first: min(n), count: count() }), min(n).lt(1).then(7i64).or_none());
        record!(Summary { odd: (n % 2).eq(1), span, last: max(n), nested, version: 2, .. })
    });
    let summary = |odd, first, count, last, nested| {
        let (span, note) = (Span { first, count }, String::new());
        Summary { odd, span, last: Some(last), nested: Some(nested), version: 2, note }
    };
    let expected = [summary(false, 0, 3, 4, Some(7)), summary(true, 1, 2, 3, None)];
    assert_eq!(summaries.sort_by(|it| it.odd).collect().unwrap(), expected);
    assert_eq!(
        summaries.columns().unwrap(),
        ["key", "first", "count", "last", "nested", "version"]
    );
}

#[test]
fn a_struct_of_all_rows_is_none_without_any() {
    let span =
        |rows| session().range(rows).agg(|n| record!(Span { first: min(n), count: count() }));
    assert_eq!(span(2..5).collect().unwrap(), [Some(Span { first: 2, count: 3 })]);
    assert_eq!(span(0..0).collect().unwrap(), [None]);
    let partial = session().range(0..1).select(|first| record!(Span { first, .. }));
    let grouped = session().range(0..1).group_by(|n| n).agg(|first| record!(Span { first, .. }));
    assert!(grouped.count().is_err());
    assert!(partial.collect().unwrap_err().to_string().contains("lacks the field `count`"));
}

#[derive(Encoder, Debug, PartialEq)]
struct Term {
    #[encoder(with = AsMicros)]
    end: Timestamp,
    #[encoder(with = AsDecimal<12, 2>)]
    fee: Decimal,
}

#[test]
fn an_adapter_survives_a_query() {
    let end: Timestamp = "9999-12-30T00:00:00Z".parse().unwrap();
    let terms =
        session().dataset([125, 250].map(|cents| Term { end, fee: Decimal::new(cents, 2) }));
    let ends = terms.select(|t| t.end).filter_by(|it| it.gt(Timestamp::UNIX_EPOCH) & it.le(end));
    assert_eq!(ends.select(|it| it.truncate("day")).collect().unwrap(), [end, end]);
    assert_eq!(terms.agg(|t| max(t.end)).collect().unwrap(), [Some(end)]);
    assert_eq!(terms.map_view(view!(|t| t.end)).collect().unwrap(), [end, end]);
    let total = Term { end, fee: Decimal::new(375, 2) };
    let named = terms.group_by(|t| t.end).agg(|t| sum(t.fee).alias("fee"));
    assert_eq!(named.typed::<Term>().collect().unwrap(), std::slice::from_ref(&total));
    let built = terms.agg(|t| record!(Term { end: max(t.end), fee: sum(t.fee) }));
    assert_eq!(built.collect().unwrap(), [Some(total)]);

    let (fees, fifth) = (terms.select(|t| t.fee), Decimal::new(3125, 3));
    assert_eq!(fees.reduce(|a, b| a * b).unwrap(), Some(fifth));
    assert_eq!(
        fees.map(|fee| (0, *fee)).reduce_by_key(|a, b| a * b).collect().unwrap(),
        [(0, fifth)]
    );
    assert_eq!(
        terms.select(|t| (t.end, t.fee)).reduce_by_key(|a, b| a * b).collect().unwrap(),
        [(end, fifth)]
    );
    assert_eq!(fees.union(&session().dataset([fifth])).collect().unwrap()[2], fifth);
}

#[test]
fn a_constant_may_lie_beyond_the_years_of_nanoseconds() {
    #[derive(Encoder, Debug, PartialEq)]
    struct Ends {
        #[encoder(with = Option<AsMicros>)]
        some: Option<Timestamp>,
        #[encoder(with = Vec<AsMicros>)]
        all: Vec<Timestamp>,
    }

    let (start, end) =
        (Timestamp::UNIX_EPOCH, "9999-12-30T00:00:00Z".parse::<Timestamp>().unwrap());
    let (numbers, fee) = (session().range(0..2), Decimal::new(1255, 3));
    let term = numbers.select(|_| record!(Term { end, fee })).first().unwrap();
    assert_eq!(term, Some(Term { end, fee: Decimal::new(126, 2) }));
    let ends = numbers.select(|_| record!(Ends { some: Some(end), all: vec![end] }));
    assert_eq!(ends.first().unwrap(), Some(Ends { some: Some(end), all: vec![end] }));
    let chosen =
        numbers.select(|n| (n.lt(1).if_else(start, end), n.lt(1).then(end).otherwise(start)));
    assert_eq!(chosen.collect().unwrap(), [(start, end), (end, start)]);
    assert_eq!(numbers.select(|_| Col::constant(end)).first().unwrap(), Some(end));
    assert_eq!(numbers.to_df().select(call("year", lit(end))).first().unwrap(), Some(row![9999]));
    assert_eq!(numbers.select(|_| Col::constant(vec![end])).first().unwrap(), Some(vec![end]));
    let (list, map) = (lit(vec![end]), lit(std::collections::BTreeMap::from([(1, end)])));
    let years = [list, map].map(|all| call("year", call("element_at", (all, lit(1)))));
    assert_eq!(numbers.to_df().select(years).first().unwrap(), Some(row![9999, 9999]));
    let later = numbers.with(end, |numbers, end| numbers.map(move |n| end.as_second() + n));
    assert_eq!(later.first().unwrap(), Some(end.as_second()));
}

#[test]
fn a_fold_keeps_times_beyond_the_years_of_nanoseconds() {
    let (start, end) =
        (Timestamp::UNIX_EPOCH, "9999-12-30T00:00:00Z".parse::<Timestamp>().unwrap());
    let terms = session().dataset([start, end, start].map(|end| Term { end, fee: Decimal::ONE }));
    let (ends, three) = (terms.select(|t| t.end), Decimal::from(3));
    assert_eq!(ends.reduce(Ord::max).unwrap(), Some(end));
    let both = terms.select(|t| (t.end, t.fee)).reduce(|a, b| (a.0.max(b.0), a.1 + b.1));
    assert_eq!(both.unwrap(), Some((end, three)));
    let by_key = terms.select(|t| (t.fee, t.end)).reduce_by_key(Ord::max);
    assert_eq!(by_key.collect().unwrap(), [(Decimal::ONE, end)]);

    let fine = |_, _| Timestamp::new(0, 1).unwrap();
    assert_eq!(ends.reduce(fine).unwrap(), Timestamp::new(0, 1).ok());
    let pairs = terms.select(|t| (t.fee, t.end)).filter_by(|pair| pair.1.lt(end));
    assert!(pairs.reduce_by_key(fine).collect().is_err());
    let finer = pairs.map(Clone::clone).reduce_by_key(fine).collect();
    assert_eq!(finer.unwrap(), [(Decimal::ONE, Timestamp::new(0, 1).unwrap())]);
    let nanos = session().dataset([start; 3]).rdd();
    assert_eq!(nanos.fold(end, Ord::max).unwrap(), end);
}

#[test]
fn a_finer_value_is_rounded_only_on_request() {
    #[derive(Encoder, Debug, PartialEq)]
    struct Share(#[encoder(with = AsRounded<9, 3>)] Decimal);

    let third = |n: &i64| Decimal::from(*n) / Decimal::from(3);
    let error = session().range(20..21).map(third).collect().unwrap_err();
    assert!(error.to_string().contains("AsRounded"), "{error}");
    let shares = session().range(20..21).map(move |n| Share(third(n)));
    assert_eq!(shares.collect().unwrap(), [Share(Decimal::new(6667, 3))]);

    let fine = session().dataset([Timestamp::from_nanosecond(1).unwrap()]);
    let error = fine.select(|end| record!(Term { end, fee: Decimal::ONE })).collect().unwrap_err();
    assert!(error.to_string().contains("`end` is in microseconds"), "{error}");
}

#[test]
fn windows_have_types() {
    let sales = session().dataset([('a', 1i32, 5i64), ('b', 1, 2), ('a', 2, 7), ('a', 3, 9)]);
    let rows = sales.select(|(item, day, n)| {
        let days = partition_by(item).order_by(day);
        let median = firesteel::functions::median(n).typed::<f64>().over(&partition_by(item));
        let earlier = sum(n).over_or_none(&days.clone().rows_between(..0));
        (n, over_all().order_by(n.desc()).rank(), days.lead(n, 1), earlier, days.count(), median)
    });
    let expected = [
        (2, 4, None, None, 1, 2.0),
        (5, 3, Some(7), None, 1, 7.0),
        (7, 2, Some(9), Some(5), 2, 7.0),
        (9, 1, None, Some(12), 3, 7.0),
    ];
    assert_eq!(rows.sort_by(|row| row.0).collect().unwrap(), expected);
    let doubtful =
        sales.select(|(_, day, n)| sum(n).over(&over_all().order_by(day).rows_between(..0)));
    assert!(doubtful.collect().unwrap_err().to_string().contains("`over_or_none`"));
}

#[test]
fn rows_are_exploded_and_chosen_by_key() {
    let rows = session().dataset(orders());
    let tagged = |o: Order| o.tags.into_iter().map(move |tag| (o.id, tag));
    let exploded = rows.explode(|o| o.tags).select(|(o, tag)| (o.id, tag));
    assert_eq!(exploded.collect().unwrap(), Vec::from_iter(orders().into_iter().flat_map(tagged)));

    let ids =
        |rows: Dataset<Order>| rows.sort_by(|o| o.customer).select(|o| o.id).collect().unwrap();
    let by_customer = |orders: Vec<Order>| {
        Vec::from_iter(
            std::collections::BTreeMap::from_iter(orders.iter().map(|o| (o.customer, o.id)))
                .into_values(),
        )
    };
    assert_eq!(ids(rows.latest_by(|o| o.customer, |o| o.id)), by_customer(orders()));
    let backwards = orders().into_iter().rev().collect();
    assert_eq!(ids(rows.drop_duplicates_by(|o| o.customer)), by_customer(backwards));
}

#[test]
fn generic_code_needs_one_bound() {
    fn repeated<T: RowType + Clone>(rows: &Dataset<T>) -> Dataset<(T, T)> {
        rows.map(|row| row.clone()).cross_join(rows)
    }
    fn label(span: Col<Span>) -> Col<String> {
        span.count.gt(1).if_else("many", "one")
    }
    assert_eq!(repeated(&session().range(0..3)).count().unwrap(), 9);
    let spans = session().dataset([Span { first: 1, count: 2 }]);
    let joined = session().range(0..2).left_join(&spans, |n, span| n.eq(span.first));
    let labels = joined.sort_by(|(n, _)| n).select(|(_, span)| span.map(label));
    assert_eq!(labels.collect().unwrap(), [None, Some("many".into())]);
}

#[test]
fn a_local_time_is_truncated_in_no_time_zone() {
    let session = Session::builder().time_zone("America/Los_Angeles").build().unwrap();
    let skipped = jiff::civil::date(2024, 3, 10).at(2, 30, 0, 0);
    let starts = session.dataset([skipped]).select(|it| it.truncate("hour"));
    assert_eq!(starts.collect().unwrap(), [skipped.date().at(2, 0, 0, 0)]);
}
