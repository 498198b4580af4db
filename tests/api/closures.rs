use firesteel::prelude::*;

use super::{local_session, session, sorted};

#[test]
fn neighbouring_closures_fuse() {
    let numbers =
        session().range(0..10).filter(|n| n % 2 == 0).map(|n| n * 3).flat_map(|n| [*n, 1]);
    let plans = numbers.explain().unwrap();
    assert!(plans.contains("decode -> filter -> map -> flat_map -> encode"), "{plans}");
    assert_eq!(numbers.take(5).unwrap(), [0, 1, 6, 1, 12]);
}

#[test]
fn a_filter_alone_keeps_the_columns() {
    let even = session().range(0..5).filter(|n| n % 2 == 0);
    assert!(even.explain().unwrap().contains("decode -> filter -> mask"));
    assert_eq!(even.columns().unwrap(), ["id"]);
}

#[test]
fn leading_filters_give_the_same_rows_to_any_next_step() {
    let rows = (0..10_000i64).map(|n| (n, "é".repeat(n as usize % 9)));
    let is_kept = |n: i64, text: &str| n % 3 != 0 && text.len() != 4;
    let expected: Vec<_> = rows.clone().filter(|(n, text)| is_kept(*n, text)).collect();

    let flat = session().dataset(rows.clone());
    let flat = flat.filter(|(n, _)| n % 3 != 0).filter(|(_, text)| text.len() != 4);
    assert_eq!(flat.collect().unwrap(), expected);
    assert_eq!(flat.map(Clone::clone).collect().unwrap(), expected);
    assert_eq!(flat.rdd().map(|row| row).collect().unwrap(), expected);

    let nested = session().dataset(rows.map(|row| vec![row]));
    let nested = nested.filter(|row| row[0].0 % 3 != 0).filter(|row| row[0].1.len() != 4);
    assert_eq!(nested.collect().unwrap().concat(), expected);
    assert_eq!(nested.flat_map(Clone::clone).collect().unwrap(), expected);
    assert_eq!(nested.rdd().flat_map(|row| row).collect().unwrap(), expected);
}

#[test]
fn a_long_chain_of_closures_runs() {
    let numbers = (0..500).fold(session().range(0..3), |numbers, _| numbers.map(|n| n + 1));
    assert_eq!(numbers.collect().unwrap(), [500, 501, 502]);
}

#[test]
fn an_endless_closure_stops_once_there_are_enough_rows() {
    let one = session().range(0..1);
    assert_eq!(one.flat_map(|n| *n..).map(|n| n * 2).take(3).unwrap(), [0, 2, 4]);
    assert_eq!(one.flat_map_into(|n, out| out.extend(*n..)).take(3).unwrap(), [0, 1, 2]);
    let streamed = one.flat_map(|n| *n..).stream().unwrap().nth(100);
    assert_eq!(streamed.unwrap().unwrap(), 100);
}

#[test]
fn reduce_keeps_order_and_tells_none_from_no_rows() {
    let session = session();
    let letters = session.dataset(["a", "b", "c", "d", "e", "f", "g"]);
    assert_eq!(letters.reduce(|a, b| a + &b).unwrap().unwrap(), "abcdefg");
    assert_eq!(letters.limit(0).reduce(|a, _| a).unwrap(), None);
    assert_eq!(session.dataset([None::<i32>; 3]).reduce(Option::or).unwrap(), Some(None));
}

#[test]
fn reduce_by_key_sees_values_that_are_none() {
    let pairs = session().dataset([(1, None), (2, None), (1, Some(5)), (2, None), (1, None)]);
    assert_eq!(sorted(pairs.reduce_by_key(Option::or).collect()), [(1, Some(5)), (2, None)]);
}

#[test]
fn map_partitions_sees_each_partition_once() {
    let sizes = session()
        .range(0..9)
        .repartition(3)
        .map_partitions_with_index(|at, rows| [(at, rows.count())]);
    assert_eq!(sizes.collect().unwrap(), [(0, 3), (1, 3), (2, 3)]);
}

#[test]
fn groups_by_a_struct_of_keys() {
    let groups = session().range(0..7).group_by_key(|n| (n % 2 == 0, *n > 3));
    let counts = [((false, false), 2), ((false, true), 1), ((true, false), 2), ((true, true), 2)];
    assert_eq!(sorted(groups.count().collect()), counts);
    assert_eq!(sorted(groups.keys().collect()), counts.map(|(key, _)| key));
    assert_eq!(
        sorted(groups.flat_map_groups(|_, values| values.last().copied()).collect()),
        [2, 3, 5, 6]
    );
}

#[test]
fn cogroup_has_the_keys_of_both_sides() {
    let session = session();
    let words = session.dataset(["a", "bb", "c"]).group_by_key(|word| word.len());
    let numbers = session.dataset([2usize, 3]).group_by_key(|n| *n);
    let both =
        words.cogroup(&numbers, |key, words, numbers| [(key, words.concat(), numbers.len())]);
    assert_eq!(
        sorted(both.collect()),
        [(1, "ac".into(), 0), (2, "bb".into(), 1), (3, String::new(), 1)]
    );
}

#[test]
fn rows_pass_through_closures_under_a_schema() {
    let schema = Schema::new([("n", DataType::Int64), ("label", DataType::String)]);
    let rows = session().range(0..3).map_rows(schema, |n| row![7, (*n != 1).then_some("x")]);
    let labelled = rows.filter(|row| row.get::<Option<&str>>("LABEL").is_some());
    assert_eq!(labelled.collect().unwrap(), [row![7i64, "x"], row![7i64, "x"]]);
    assert_eq!(rows.map(|row| row["label"].is_null()).collect().unwrap(), [false, true, false]);
}

#[test]
fn a_closure_may_run_a_query_of_its_own() {
    let session = local_session();
    let inner = session.clone();
    let counts = session.range(0..9).try_map(move |n| Ok(inner.range(0..*n).count()?));
    assert_eq!(counts.collect().unwrap(), Vec::from_iter(0..9));
}

#[test]
fn a_row_has_the_names_of_its_own_step() {
    let pairs = session().dataset([(1, 2)]).with_column_names(["a", "b"]);
    let swapped = pairs.filter(|_| true).with_column_names(["b", "a"]);
    assert_eq!(swapped.map(|row| row.get::<i32>("a")).collect().unwrap(), [2]);
}

#[test]
fn the_rows_of_a_dataframe_are_grouped_by_a_closure() {
    let sales = session().dataset([("tea", 1), ("jam", 2), ("tea", 3)]);
    let sales = sales.with_column_names(["item", "amount"]);
    let amount = |row: &Row| row.get::<i32>("amount");
    let groups = sales.group_by_key(|row| row.get::<String>("item"));

    let amounts = groups.map_groups(move |_, rows| Vec::from_iter(rows.iter().map(amount)));
    assert_eq!(sorted(amounts.collect()), [vec![1, 3], vec![2]]);
    let largest = groups.reduce_groups(move |a, b| if amount(&a) > amount(&b) { a } else { b });
    assert_eq!(
        largest.sort("_1").rdd().values().collect().unwrap(),
        [row!["jam", 2], row!["tea", 3]]
    );
    let wanted = session().dataset(["tea", "oil"]).group_by_key(str::to_owned);
    let sizes = groups.cogroup(&wanted, |_, sold, wanted| [(sold.len(), wanted.len())]);
    assert_eq!(sorted(sizes.collect()), [(0, 1), (1, 0), (2, 1)]);

    let ranked = sales.rdd().sort_by_desc(amount).zip_with_index();
    assert_eq!(ranked.first().unwrap(), Some((row!["tea", 3], 0)));
}

#[test]
fn tokens_are_the_pieces_that_split_gives() {
    let tests: [fn(char) -> bool; 4] = [|c| c == ' ', |c| !c.is_ascii(), |c| c != '€', |_| false];
    for length in 0..200 {
        for pattern in ["a", "a ", " ", "word, ", "é a€𝄞", &format!("{}€ 𝄞é", "a".repeat(61))]
        {
            let text: String = pattern.chars().cycle().take(length).collect();
            for (text, test) in [&text[..], text.trim_start_matches('a')]
                .map(|it| tests.map(|test| (it, test)))
                .concat()
            {
                let pieces = text.split(test).filter(|piece| !piece.is_empty());
                assert!(firesteel::tokens(text, test).eq(pieces), "{text}");
            }
        }
    }
}
