use firesteel::prelude::*;
use firesteel::{AsDecimal, AsMicros};
use jiff::civil::{DateTime, date};
use rust_decimal::Decimal;

use super::{Address, Status, assert_rows, customers, orders};

/// Checks a selection against the same computation on each row.
macro_rules! check {
    ($rows:expr, |$row:ident| $columns:expr, $plain:expr) => {
        let found = Session::new().dataset(&$rows).select(|$row| $columns).collect().unwrap();
        assert_eq!(found, $rows.into_iter().map(|$row| $plain).collect::<Vec<_>>());
    };
}

#[test]
fn filters_and_sorts() {
    let found = Session::new()
        .dataset(orders())
        .filter_by(|o| o.price.gt(3.0) & (o.status.eq(Status::Paid) | !o.id.between(4, 12)))
        .sort_by(|o| (o.price.desc(), o.id));
    let mut expected = orders();
    expected.retain(|o| o.price > 3.0 && (o.status == Status::Paid || !(4..=12).contains(&o.id)));
    expected.sort_by(|a, b| b.price.total_cmp(&a.price));
    assert_eq!(found.collect().unwrap(), expected);
}

#[test]
fn numbers() {
    check!(
        orders(),
        |o| (
            o.id * 2 - 1,
            o.id / 4,
            -(o.id % 3),
            1.0 - o.price,
            (o.price / 2.0).round(0),
            o.price.powf(2.0)
        ),
        (
            o.id * 2 - 1,
            o.id as f64 / 4.0,
            -(o.id % 3),
            1.0 - o.price,
            (o.price / 2.0).round(),
            o.price * o.price
        )
    );
    check!(
        orders(),
        |o| (
            o.customer.cast::<f64>() * o.price,
            o.customer.is_in([1, 4]),
            (o.id - 9).abs(),
            o.price.sqrt()
        ),
        (
            f64::from(o.customer) * o.price,
            [1, 4].contains(&o.customer),
            (o.id - 9).abs(),
            o.price.sqrt()
        )
    );
    check!(
        [(200u8, 1.5f32, 7usize)],
        |n| (n.0 - 1, n.1 * 2.0, n.2 + 1),
        (n.0 - 1, n.1 * 2.0, n.2 + 1)
    );
    assert!(Session::new().dataset([200u8]).select(|n| n + n).collect().is_err());
}

#[test]
fn strings_and_options() {
    check!(
        customers(),
        |c| (
            c.name.to_uppercase().concat("!"),
            c.name.char_count(),
            c.name.like("_d%"),
            c.name.substring(2, 1)
        ),
        (
            c.name.to_uppercase() + "!",
            c.name.len() as i32,
            c.name == "Ada",
            c.name[1..2].to_owned()
        )
    );
    check!(
        orders(),
        |o| (
            o.note.ends_with("2"),
            o.note.is_none(),
            o.note.split(" "),
            o.note.unwrap_or("-").replace("o", "0")
        ),
        (
            o.note.as_ref().map(|note| note.ends_with('2')),
            o.note.is_none(),
            o.note.as_ref().map(|note| note.split(' ').map(String::from).collect()),
            o.note.unwrap_or("-".into()).replace('o', "0"),
        )
    );
    check!(["7", "x"], |text| text.try_cast::<i8>(), text.parse().ok());
    check!([None, Some(None), Some(Some(1i32))], |n| n.unwrap_or(Some(5)), n.unwrap_or(Some(5)));
}

#[test]
fn dates_lists_and_choices() {
    let first = date(2026, 1, 1);
    check!(
        orders(),
        |o| (
            o.day.year(),
            o.day.month(),
            o.day.weekday(),
            o.day.add_days(1),
            o.day.days_since(first)
        ),
        (
            2026,
            o.day.month().into(),
            o.day.weekday().to_monday_zero_offset().into(),
            o.day.tomorrow().unwrap(),
            i32::from(o.day.day_of_year()) - 1
        )
    );
    check!(
        orders(),
        |o| (o.tags.len(), o.tags.get(1), o.tags.has("t0"), o.tags.is_empty().if_else(o.id, 0)),
        (
            o.tags.len() as i32,
            o.tags.get(1).cloned(),
            !o.tags.is_empty(),
            if o.tags.is_empty() { o.id } else { 0 }
        )
    );
    check!(
        orders(),
        |o| (Col::constant("x"), o.id.apply::<i16>(|id| id + 1)),
        ("x".to_owned(), o.id as i16 + 1)
    );
}

#[test]
fn nested_fields() {
    check!(customers(), |c| c, c);
    check!(
        customers(),
        |c| (c.address.city, (c.address.floor, c.address)),
        (c.address.clone().map(|a| a.city), (c.address.as_ref().and_then(|a| a.floor), c.address))
    );
}

#[test]
fn flattened_fields_and_newtypes() {
    #[derive(Encoder, Clone, Debug, PartialEq)]
    struct Shop {
        #[encoder(flatten)]
        address: Address,
        id: Id,
    }
    #[derive(Encoder, Clone, Debug, PartialEq)]
    struct Id(i32);

    let shop = Shop { address: Address { city: "Oslo".into(), floor: None }, id: Id(4) };
    check!(vec![shop.clone()], |s| (s.address, s.id.0 + 1, s.id.eq(Id(4))), (s.address, 5, true));
    check!(
        [None, Some(shop.clone())],
        |s| (s.address, s.id.0),
        s.map(|s| (s.address, s.id.0)).unzip()
    );
}

#[test]
fn columns_of_another_precision() {
    #[derive(Encoder)]
    struct Fee {
        #[encoder(with = AsDecimal<9, 2>)]
        amount: Decimal,
        #[encoder(with = AsMicros)]
        until: DateTime,
    }
    let fee = |cents, year| Fee {
        amount: Decimal::new(cents, 2),
        until: date(year, 1, 1).at(7, 0, 0, 0),
    };
    let fees = Session::new().dataset([fee(150, 2026), fee(25, 9999)]);
    let early = fees.filter_by(|f| f.until.lt(date(9000, 1, 1).at(0, 0, 0, 0)));
    let expected = (Decimal::new(1875, 4), date(2026, 1, 1).at(7, 0, 0, 0), 7);
    assert_rows(
        &early.select(|f| (f.amount * Decimal::new(125, 3), f.until, f.until.hour())),
        [expected],
    );
    let totals = fees.agg(|f| (sum(f.amount), avg(f.amount)));
    assert_rows(&totals, [(Some(Decimal::new(175, 2)), Some(Decimal::new(875, 3)))]);
}

#[test]
fn nanoseconds_and_fine_decimals_are_kept() {
    let (at, span) = (date(2026, 3, 4).at(5, 6, 7, 8), std::time::Duration::new(1, 2));
    check!(
        [(at, span)],
        |r| (r.0.date(), r.0.add_days(1), r.0.minute(), r.0.second(), r.0.gt(at), r.1 + span),
        (r.0.date(), date(2026, 3, 5), 6, 7, false, r.1 * 2)
    );
    let spans = Session::new().dataset([span, span * 3]);
    assert_rows(&spans.agg(|d| (sum(d), avg(d))), [(Some(span * 4), Some(span * 2))]);
    check!([Decimal::new(1, 12)], |n| n * Decimal::new(15, 1), n * Decimal::new(15, 1));
}

#[test]
fn groups() {
    let (rows, dataset) = (orders(), Session::new().dataset(orders()));
    let found = dataset.group_by(|o| (o.status, o.id.lt(10))).agg(|o| {
        (sum(o.customer), avg(o.price), min(o.day), max(o.note), count(), count_of(o.note))
    });
    let keys = [Status::Open, Status::Paid]
        .into_iter()
        .flat_map(|status| [(status, false), (status, true)]);
    let expected = keys.map(|(status, is_early)| {
        let group = || rows.iter().filter(|o| o.status == status && (o.id < 10) == is_early);
        let (count, notes) = (group().count() as i64, || group().filter_map(|o| o.note.clone()));
        let customers = group().map(|o| i64::from(o.customer)).sum();
        let mean = group().map(|o| o.price).sum::<f64>() / count as f64;
        let first = group().map(|o| o.day).min().unwrap();
        (status, is_early, customers, mean, first, notes().max(), count, notes().count() as i64)
    });
    assert_rows(&found, expected);
    assert_rows(&dataset.group_by(|o| o.status).count(), [(Status::Open, 12), (Status::Paid, 12)]);
    let means = dataset.group_by(|o| o.status).agg(|o| sum(o.id) / count());
    assert_rows(&means, [(Status::Open, 11.0), (Status::Paid, 12.0)]);
}

#[test]
fn aggregates_of_no_rows_are_none() {
    let totals =
        |orders: Dataset<super::Order>| orders.agg(|o| (sum(o.id), count_distinct(o.customer)));
    let orders = Session::new().dataset(orders());
    assert_rows(&totals(orders.limit(0)), [(None, 0)]);
    assert_rows(&totals(orders), [(Some(276), 5)]);
}

#[test]
fn the_same_aggregates_take_names() {
    let totals =
        Session::new().dataset(orders()).to_df().agg((sum("id"), max(col("customer")), count()));
    assert_eq!(totals.collect().unwrap(), [row![276i64, 4, 24i64]]);
}

#[test]
fn selected_columns_keep_their_names() {
    let orders = Session::new().dataset(orders());
    let picked = orders.select(|o| (o.id, o.id, o.price * 2.0, o.price.alias("cost")));
    assert_eq!(picked.columns().unwrap(), ["id", "_2", "_3", "cost"]);
    let totals = orders.group_by(|o| o.day).agg(|o| (sum(o.price), count()));
    assert_eq!(totals.columns().unwrap(), ["day", "sum(price)", "count"]);
}

#[test]
fn a_column_outside_its_closure_is_an_error() {
    let (numbers, mut kept) = (Session::new().range(0..3), None);
    let _ = numbers.select(|n| *kept.insert(n));
    let error = numbers.filter_by(|n| n.eq(kept.unwrap())).count().unwrap_err();
    assert!(error.message().contains("only inside the closure"), "{error}");
}

#[test]
fn decimals_keep_eighteen_places() {
    let [a, b] = ["0.123456789", "-7.000000001"].map(|text| text.parse::<Decimal>().unwrap());
    let least = Decimal::new(1, 18);
    check!(
        [(a, b, least)],
        |r| (r.0 * r.1, r.0 / r.1, r.0 + r.2, r.2 - r.1, r.0 % r.1),
        (r.0 * r.1, (r.0 / r.1).round_dp(18), r.0 + r.2, r.2 - r.1, r.0)
    );
    check!([2i128], |n| n / (n + 1), (Decimal::from(n) / Decimal::from(3)).round_dp(18));

    let pairs = Session::new().dataset([(Some(a), Decimal::ZERO), (None, Decimal::from(i64::MAX))]);
    assert_rows(&pairs.select(|(a, b)| b * a), [Some(Decimal::ZERO), None]);
    assert_eq!(pairs.select(|(a, b)| a / b).run().unwrap_err().message(), "division by zero");
    assert!(pairs.select(|(_, b)| b * b).run().unwrap_err().message().contains("overflows"));
}

#[test]
fn bytes_are_a_list() {
    check!(
        [vec![], vec![200u8, 7]],
        |bytes| (bytes.get(1), bytes.has(200u8)),
        (bytes.get(1).copied(), bytes.contains(&200))
    );
}

#[test]
fn nested_options_are_compared_with_what_the_outer_one_holds() {
    check!(
        [None, Some(None), Some(Some(1i32))],
        |n| (n.eq(Some(1)), n.eq_null_safe(None), n.unwrap_or(Some(7))),
        (n.map(|n| n == Some(1)), n == Some(None), n.unwrap_or(Some(7)))
    );
}

#[test]
fn a_partly_named_selection_is_read_as_a_tuple() {
    let selected = Session::new().dataset(orders()).select(|o| (o.id + 1, o.customer));
    assert_eq!(selected.columns().unwrap(), ["_1", "customer"]);
    assert_eq!(selected.typed::<(i64, i64)>().first().unwrap(), Some((1, 0)));
}

#[test]
fn a_newtype_of_an_option_is_aggregated() {
    #[derive(Encoder, Debug)]
    struct Score(Option<u8>);
    let scores = Session::new().dataset([Score(None), Score(Some(4))]);
    assert_rows(&scores.agg(max), [Some(Score(Some(4)))]);
    assert_rows(&scores.limit(0).agg(max), [None]);
}
