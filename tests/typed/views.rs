//! Closures in `view!`, judged by the same closures on a `Vec`.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use firesteel::typed::View;
use firesteel::{AsDecimal, AsText, ErrorKind};
use rust_decimal::Decimal;

use super::*;

#[derive(Encoder, Clone, Debug, PartialEq)]
struct Shipment {
    id: i64,
    mode: String,
    comment: String,
    weight: Option<f64>,
    to: Option<Address>,
    tags: Vec<String>,
    sizes: Vec<i32>,
    status: Status,
}

fn shipments() -> Vec<Shipment> {
    let shipment = |n: i64| Shipment {
        id: n,
        mode: ["AIR", "RAIL", "delivered in person", ""][n as usize % 4].into(),
        comment: format!("{} {n}", "é".repeat(n as usize % 31)),
        weight: (n % 3 != 0).then_some(n as f64 / 2.0),
        to: (n % 5 != 0).then(|| Address { city: format!("city {}", n % 7), floor: None }),
        tags: (0..n % 3).map(|tag| format!("tag number {tag} of {}", n % 2)).collect(),
        sizes: (0..n as i32 % 4).collect(),
        status: if n % 2 == 0 { Status::Open } else { Status::Paid },
    };
    (0..10_000).map(shipment).collect()
}

/// Runs `check` on the rows as flat columns, and as the dictionaries of a cache and of Parquet.
fn in_each_form(check: impl Fn(&Dataset<Shipment>, &[Shipment])) {
    let (rows, folder) = (shipments(), tempfile::tempdir().unwrap());
    let session = Session::builder().threads(3).batch_rows(700).build().unwrap();
    let (flat, path) = (session.dataset(&rows), folder.path().join("rows.parquet"));
    flat.write().save(&path).unwrap();
    for dataset in [flat.cache().unwrap(), session.read().parquet(path).typed(), flat] {
        check(&dataset, &rows);
    }
}

#[test]
fn fields_are_filtered_mapped_and_reduced() {
    in_each_form(|all, rows| {
        let far = all.filter_view(view!(|s| s.mode.len() > 3));
        let heavy = far.filter_view(view!(|s| s.weight.is_some_and(|kg| kg > 9.0) && s.id % 7 > 0));
        let kept = rows.iter().filter(|s| s.mode.len() > 3 && s.weight > Some(9.0) && s.id % 7 > 0);
        assert!(heavy.collect().unwrap().iter().eq(kept.clone()));
        let copied = heavy.map(|s| (s.mode.clone(), s.comment.clone())).collect().unwrap();
        assert!(copied.into_iter().eq(kept.map(|s| (s.mode.clone(), s.comment.clone()))));

        let parts =
            all.map_view(view!(|s| (s.comment.split(' ').next(), s.mode, s.id + 1, s.status)));
        let part = |s: &Shipment| {
            (s.comment.split(' ').next().map(String::from), s.mode.clone(), s.id + 1, s.status)
        };
        assert!(parts.collect().unwrap().into_iter().eq(rows.iter().map(part)));

        let counts = all.rdd().map_view(view!(|s| (s.mode, 1i64))).reduce_by_key(|a, b| a + b);
        assert_rows(&counts.to_dataset(), rows[..4].iter().map(|s| (s.mode.clone(), 2500)));
    });
}

#[test]
fn lists_and_structs_are_borrowed() {
    in_each_form(|all, rows| {
        let tags = all.flat_map_view(view!(|s| s.tags)).collect().unwrap();
        assert!(tags.iter().eq(rows.iter().flat_map(|s| &s.tags)));
        let cities = all.rdd().flat_map_view(view!(|s| s.to.map(|to| (to.city, s.id))));
        let city = |s: &Shipment| Some((s.to.clone()?.city, s.id));
        assert!(cities.collect().unwrap().into_iter().eq(rows.iter().filter_map(city)));
        let sums = all.map_view(view!(|s| (s.sizes.as_slice().iter().sum::<i32>(), s.tags.get(1))));
        let sum = |s: &Shipment| (s.sizes.iter().sum(), s.tags.get(1).cloned());
        assert!(sums.collect().unwrap().into_iter().eq(rows.iter().map(sum)));
    });
}

#[test]
fn a_whole_row_is_a_view_too() {
    fn is_open(shipment: &View<'_, Shipment>) -> bool {
        shipment.status == Status::Open && !shipment.tags.is_empty()
    }

    in_each_form(|all, rows| {
        let open = all.flat_map_view(view!(|s| is_open(&s).then_some(s))).collect().unwrap();
        assert!(open.iter().eq(rows.iter().filter(|s| s.id % 2 == 0 && s.id % 3 != 0)));
        assert_eq!(all.map_view(view!(|s| s)).collect().unwrap(), rows);
    });
}

#[test]
fn only_the_named_fields_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let (session, path) = (Session::new(), folder.path().join("rows.parquet"));
    session.dataset(shipments()).write().save(&path).unwrap();
    let all = session.read().parquet(path).typed::<Shipment>();
    let labels = all.filter_view(view!(|s| s.id < 2)).map_view(view!(|s| format!("<{}>", s.mode)));
    assert_eq!(labels.collect().unwrap(), ["<AIR>", "<RAIL>"]);
    let plans = labels.explain().unwrap();
    let physical = plans.split_once("== Physical").unwrap().1;
    assert!(physical.contains("mode") && !physical.contains("comment"), "{physical}");
}

#[test]
fn rows_may_be_tuples_strings_or_the_pairs_of_a_join() {
    let session = Session::new();
    let lines = session.dataset(["to be", "or not to be"]);
    let words = lines.flat_map_view(view!(|line| line.split(' ').map(|word| (word, 1i32))));
    let counts = [("be", 2), ("not", 1), ("or", 1), ("to", 2)];
    assert_rows(&words.reduce_by_key(|a, b| a + b), counts.map(|(word, n)| (word.to_owned(), n)));
    assert_rows(&lines.map_view(view!(|line| format!("{line}!"))).limit(1), ["to be!".into()]);
    assert_eq!(lines.flat_map_view(view!(|_| 0i64..)).take(2).unwrap(), [0, 1]);

    let nested = session.dataset([(1i32, ("a", 2i32), 3i32)]);
    assert_rows(&nested.map_view(view!(|row| row.1.1 * row.2)), [6]);
    assert_rows(
        &nested.map_view(view!(|(n, (s, _), m)| (m, s.repeat(n as usize + 1)))),
        [(3, "aa".into())],
    );
    assert_rows(&nested.map_view(view!(|row| (row.0..row.2).sum::<i32>())), [3]);

    let (orders, customers) = (session.dataset(orders()), session.dataset(customers()));
    let pairs = orders.left_join(&customers, |o, c| o.customer.eq(c.id));
    let names = pairs.filter_view(view!(|(o, _)| o.id < 2)).map_view(view!(|(o, c)| {
        if o.id == 0 {
            return c.name.unwrap_or("nobody");
        }
        c.name.map_or("", |name| &name[1..])
    }));
    assert_rows(&names, ["nobody", "da"].map(String::from));
}

#[test]
fn every_shape_of_struct_has_a_view() {
    #[derive(Encoder, Clone, Debug, PartialEq)]
    struct Id(i32);

    #[derive(Encoder, Clone, Debug, PartialEq)]
    struct Span(i32, #[encoder(skip)] u8, Box<str>);

    #[derive(Encoder, Clone, Debug, PartialEq)]
    struct Odd<T> {
        id: Id,
        #[encoder(skip)]
        skipped: u8,
        #[encoder(with = AsText)]
        host: std::net::Ipv4Addr,
        #[encoder(with = AsDecimal<12, 2>)]
        fee: Decimal,
        #[encoder(flatten)]
        address: Address,
        span: Span,
        r#type: T,
    }

    let odd = Odd {
        id: Id(3),
        skipped: 0,
        host: [10, 0, 0, 1].into(),
        fee: Decimal::new(125, 2),
        address: Address { city: "Oslo".into(), floor: Some(2) },
        span: Span(4, 0, "x".into()),
        r#type: 'c',
    };
    let rows = Session::new().dataset([&odd]);
    let text = rows.map_view(view!(|o| {
        format!(
            "{} {} {} {} {} {}",
            o.id == Id(3),
            o.host,
            o.fee,
            o.address.city,
            o.span.2,
            o.r#type
        )
    }));
    assert_rows(&text, ["true 10.0.0.1 1.25 Oslo x c".into()]);
    assert_rows(&rows.map_view(view!(|o| o)), [odd]);
}

#[test]
fn a_closure_may_use_more_fields_than_a_tuple_has() {
    #[derive(Encoder, Default)]
    #[rustfmt::skip]
    struct Wide { a: u8, b: u8, c: u8, d: u8, e: u8, f: u8, g: u8, h: u8, i: u8, j: u8, k: u8, l: u8, m: u8 }

    let rows = Session::new().dataset([Wide { a: 1, l: 2, m: 4, ..Wide::default() }]);
    let total = rows.map_view(view!(|w| {
        w.a + w.b + w.c + w.d + w.e + w.f + w.g + w.h + w.i + w.j + w.k + w.l + w.m
    }));
    assert_rows(&total, [7]);
}

#[test]
fn closures_capture_fail_and_panic_as_others_do() {
    let session = Session::new();
    let texts = session.dataset([("7", 1i32), ("x", 0)]);
    let chosen = texts.with(String::from("7"), |texts, wanted| {
        texts.filter_view(view!(move |(text, _)| text == wanted))
    });
    let parse = |rows: &Dataset<(String, i32)>| {
        rows.try_map_view(view!(|(text, _)| Ok(text.parse::<i32>()?))).collect()
    };
    assert_eq!(parse(&chosen).unwrap(), [7]);
    assert!(
        parse(&texts).unwrap_err().to_string().contains("`try_map_view` failed: invalid digit")
    );

    let panic = texts.map_view(view!(|(_, n)| 1 / n)).collect().unwrap_err();
    assert_eq!(panic.kind(), ErrorKind::Closure);
    assert!(panic.to_string().contains(file!()), "{panic}");
    let guarded = texts.filter_view(view!(|(_, n)| n != 0)).filter_view(view!(|(_, n)| 1 / n == 1));
    assert_eq!(guarded.count().unwrap(), 1);
}

#[test]
fn a_null_is_an_error_only_in_a_field_that_is_used() {
    let rows = Session::new().sql("values ('Oslo', 1), (null, 2) as t(city, id)");
    #[derive(Encoder)]
    struct Place {
        city: String,
        id: i32,
    }
    let places = rows.typed::<Place>();
    assert_rows(&places.map_view(view!(|p| p.id * 2)), [2, 4]);
    let mapped = places.map_view(view!(|p| p.city.len())).collect();
    for outcome in [mapped, places.flat_map_view(view!(|p| [p.city.len()])).collect()] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains("city") && message.contains("found a null"), "{message}");
    }
}

#[test]
fn a_closure_that_uses_no_field_runs_for_each_row() {
    fn fresh() -> u64 {
        RandomState::new().hash_one(0)
    }
    in_each_form(|all, rows| {
        let tagged = all.map_view(view!(|s| (s.id, fresh()))).collect().unwrap();
        assert_eq!(HashSet::<u64>::from_iter(tagged.iter().map(|it| it.1)).len(), rows.len());
        let twins = all.map_view(view!(|_| {
            let value = fresh();
            (value, value)
        }));
        assert_eq!(twins.distinct().filter(|(a, b)| a == b).count().unwrap(), 10_000);
        let half = all.filter_view(view!(|_| fresh() > u64::MAX / 2)).count().unwrap();
        assert!((4_000..6_000).contains(&half), "{half}");
    });
}
