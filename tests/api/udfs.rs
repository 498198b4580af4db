use std::sync::atomic::{AtomicI64, Ordering};

use firesteel::ErrorKind;
use firesteel::prelude::*;

use super::{local_session, session, sorted};

#[test]
fn only_an_option_parameter_sees_nulls() {
    let rows =
        session().dataset([(Some("a"), Some(2)), (None, Some(1)), (Some("b"), None)]).to_df();
    let repeat = udf("repeat", |text: &str, times: Option<usize>| text.repeat(times.unwrap_or(1)));
    let repeated = rows.select(repeat.call(["_1", "_2"])).collect().unwrap();
    assert_eq!(repeated, [row!["aa"], row![None::<&str>], row!["b"]]);
}

#[test]
fn a_registered_function_hides_a_built_in_one() {
    fn upper(numbers: Vec<i64>) -> Option<(i64, usize)> {
        numbers.iter().max().map(|most| (*most, numbers.len()))
    }
    let session = session();
    session.register(&udf("Upper", upper));
    let result =
        session.dataset([vec![1, 5], vec![]]).to_df().select(call("UPPER", "value").get("_1"));
    assert_eq!(result.collect().unwrap(), [row![5i64], row![None::<i64>]]);
}

#[test]
fn an_arrow_function_gets_whole_arrays() {
    use firesteel::DataType;
    use firesteel::arrow::compute::kernels::numeric::add;

    let (session, long) = (session(), DataType::Int64);
    let longs = [long.clone(), long.clone()];
    let plus = firesteel::arrow_udf("plus", longs, long.clone(), |it| Ok(add(&it[0], &it[1])?));
    session.register(&plus);
    let sums = session.sql("select plus(nullif(id, 1), 10) from range(3)").collect().unwrap();
    assert_eq!(sums, [row![10i64], row![None::<i64>], row![12i64]]);

    let short = firesteel::arrow_udf("short", [long.clone()], long, |it| Ok(it[0].slice(0, 1)));
    let error = session.range(0..3).to_df().select(short.call("id")).collect().unwrap_err();
    assert!(error.to_string().contains("values of bigint, but gave 1"), "{error}");
}

#[test]
fn an_argument_never_loses_its_value_silently() {
    let (double, one) = (udf("double", |n: u8| n * 2), session().range(0..1).to_df());
    let kind = |argument: Column| one.select(double.call(argument)).collect().unwrap_err().kind();
    assert_eq!(kind(lit(1.5)), ErrorKind::Analysis);
    assert_eq!(kind(lit("1")), ErrorKind::Analysis);
    assert_eq!(kind(lit(300)), ErrorKind::Data);
    assert_eq!(one.select(double.call(())).schema().unwrap_err().kind(), ErrorKind::Analysis);
}

#[test]
fn two_functions_of_one_name_are_not_one_key() {
    let (half, parity) = (udf("f", |n: i64| n / 2), udf("f", |n: i64| n % 2));
    let groups = session().range(0..4).to_df().group_by(half.call("id"));
    assert_eq!(groups.agg(half.call("id") + 1).count().unwrap(), 2);
    assert_eq!(groups.agg(parity.call("id") + 1).count().unwrap_err().kind(), ErrorKind::Analysis);
}

#[test]
fn a_failing_function_is_named() {
    let parse = try_udf("parse", |text: &str| text.parse::<i32>());
    let texts = session().dataset(["1", "x"]).to_df();
    let error = texts.select(parse.call("value")).run().unwrap_err();
    assert!(error.message().contains("`parse` failed: invalid digit"), "{error}");
    let guarded = texts.filter_by(col("value").ne("x")).filter_by(parse.call("value").eq(1));
    assert_eq!(guarded.count().unwrap(), 1);
}

#[test]
fn a_nondeterministic_function_runs_for_each_row() {
    let next = AtomicI64::new(0);
    let ticket = udf("ticket", move || next.fetch_add(1, Ordering::Relaxed)).nondeterministic();
    let tickets =
        local_session().range(0..5).to_df().select(ticket.call(())).map(|row| row.get::<i64>(0));
    assert_eq!(sorted(tickets.collect()), [0, 1, 2, 3, 4]);
}

struct TotalLength;

impl Aggregator for TotalLength {
    type Input = String;
    type State = usize;
    type Output = i64;

    fn zero(&self) -> usize {
        0
    }

    fn add(&self, total: &mut usize, text: &str) {
        *total += text.len();
    }

    fn merge(&self, first: usize, second: usize) -> usize {
        first + second
    }

    fn finish(&self, total: usize) -> i64 {
        total as i64
    }
}

#[test]
fn an_aggregator_serves_groups_frames_and_windows() {
    let words = session().dataset(["oak", "ash", "olive", "alder", "o"]);
    let by_initial = words.group_by_key(|word| word.chars().next()).agg(TotalLength);
    assert_eq!(sorted(by_initial.collect()), [(Some('a'), 8), (Some('o'), 9)]);

    let total = udaf("total_length", TotalLength).call("value");
    let frame = session().dataset([Some("oak"), None, Some("o")]).to_df();
    assert_eq!(frame.agg(&total).collect().unwrap(), [row![4i64]]);
    assert_eq!(frame.limit(0).agg(&total).collect().unwrap(), [row![0i64]]);
    let running = frame.select(total.over(&Window::new().rows_between(..=0)));
    assert_eq!(running.collect().unwrap(), [row![3i64], row![3i64], row![4i64]]);
}

#[test]
fn a_call_by_name_reaches_no_internal_function() {
    let rows = Session::new().sql("select named_struct('a', 1) s");
    let error = rows.select(call("get_field", [col("s"), lit(7)])).collect().unwrap_err();
    assert!(error.message().contains("no function `get_field`"), "{error}");
}
