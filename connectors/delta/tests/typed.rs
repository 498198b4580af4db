use firesteel::prelude::*;

use super::*;

#[derive(Encoder, Clone, Debug, PartialEq)]
struct Stock {
    item: Option<String>,
    amount: u32,
}

fn stock(lake: &Lake, rows: &[(Option<&str>, u32)]) -> Dataset<Stock> {
    lake.session
        .dataset(rows.iter().map(|&(item, amount)| Stock { item: item.map(String::from), amount }))
}

#[test]
fn upsert_creates_replaces_and_adds() {
    let lake = Lake::new("");
    for table in ["stock".to_owned(), lake.sql("$t")] {
        let upsert = |rows: &[_]| stock(&lake, rows).upsert(&table, |it| it.item);
        upsert(&[(Some("tea"), 1), (None, 2)]).unwrap();
        upsert(&[(None, 3), (Some("jam"), 4)]).unwrap();
        assert!(
            upsert(&[(Some("oil"), 1), (Some("oil"), 2)])
                .unwrap_err()
                .message()
                .contains("same key")
        );
        let found = lake.another().table(&table).typed::<Stock>().sort("amount").collect().unwrap();
        assert_eq!(
            found,
            stock(&lake, &[(Some("tea"), 1), (None, 3), (Some("jam"), 4)]).collect().unwrap()
        );
    }
}

#[test]
fn a_merge_has_typed_clauses() {
    let lake = Lake::new("");
    let old =
        stock(&lake, &[(Some("tea"), 5), (Some("jam"), 2), (Some("oil"), 9), (Some("rye"), 1)]);
    old.write().format("delta").save_as_table("stock").unwrap();
    let sold = lake.session.dataset([("tea", 3u32), ("jam", 2), ("new", 7), ("nil", 0)]);
    let merge = || sold.merge_into::<Stock>("stock").on(|stock, (item, _)| stock.item.eq(item));
    merge()
        .when_matched_and(|stock, (_, sold)| stock.amount.eq(sold))
        .delete()
        .when_matched()
        .update(|stock, (_, sold)| [stock.amount.set(stock.amount - sold)])
        .when_not_matched_and(|(_, sold)| sold.gt(0))
        .insert(|stock, (item, _)| [stock.item.set(item), stock.amount.set(0)])
        .when_not_matched_by_source_and(|stock| stock.amount.gt(5))
        .update(|stock| [stock.amount.set(5)])
        .run()
        .unwrap();
    assert_eq!(lake.rows("from stock"), ["new 0", "oil 5", "rye 1", "tea 2"]);
    let backwards =
        merge().when_matched().update(|stock, (_, sold)| [sold.set(stock.amount)]).run();
    assert!(backwards.unwrap_err().message().contains("target"));
}

#[test]
fn nanoseconds_are_never_dropped_unasked() {
    let lake = Lake::new("");
    let writer = |nanos| {
        lake.session
            .dataset([jiff::Timestamp::new(0, nanos).unwrap()])
            .write()
            .mode(SaveMode::Append)
    };
    writer(1000).delta(lake.path()).unwrap();
    assert!(writer(2001).delta(lake.path()).unwrap_err().message().contains("finer"));
    writer(3001).option("nanoseconds", "truncate").delta(lake.path()).unwrap();
    assert_eq!(lake.rows("select unix_micros(value) from $t"), ["1", "3"]);
}
