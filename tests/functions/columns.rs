//! Operators over whole columns of random rows give what plain Rust gives for each row.

use std::collections::HashSet;

use firesteel::{Encoder, Session, TextStyle};

#[derive(Clone, Encoder)]
struct Sample {
    a: Option<i32>,
    b: Option<i32>,
    s: Option<String>,
    t: Option<String>,
}

fn samples() -> Vec<Sample> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut sample = || {
        let [a, b] = [(); 2].map(|()| match random.u8(..20) {
            0..3 => None,
            3 => Some(i32::MAX - random.i32(0..3)),
            _ => Some(random.i32(-9..10)),
        });
        // Shared prefixes, and lengths on both sides of what a view holds inline.
        let [s, t] = [(); 2].map(|()| {
            let tail = random.choice(["", "\0", "a", "b", "é", "a b"]).unwrap();
            (random.u8(..9) > 0).then(|| {
                "abcdefghijklmn"[..random.choice([0, 3, 4, 11, 12, 14]).unwrap()].to_owned() + tail
            })
        });
        Sample { a, b, s, t }
    };
    (0..700).map(|_| sample()).collect()
}

#[track_caller]
fn check<T: ToString>(expression: &str, plainly: impl Fn(Sample) -> Option<T>) {
    let (session, samples) = (Session::new(), samples());
    session.dataset(samples.clone()).create_or_replace_temp_view("samples").unwrap();
    let rows = session.sql(&format!("select {expression} from samples")).text_rows(TextStyle::Cast);
    let computed: Vec<_> = rows.unwrap().map(|row| row.unwrap().remove(0)).collect();
    let to_text = |sample| plainly(sample).map_or("null".to_owned(), |value| value.to_string());
    assert_eq!(computed, samples.into_iter().map(to_text).collect::<Vec<_>>(), "{expression}");
}

#[test]
fn overflow_is_found_in_just_the_rows_that_have_it() {
    check("try_add(a, b)", |row| row.a?.checked_add(row.b?));
    check("try_subtract(-5, a)", |row| (-5i32).checked_sub(row.a?));
    check("try_multiply(a, b)", |row| row.a?.checked_mul(row.b?));
    check("try_mod(a, b)", |row| row.a?.checked_rem(row.b?));
    check("try_cast(a as tinyint)", |row| i8::try_from(row.a?).ok());
    check("cast(a as decimal(30, 0)) * a * a * b", |row| {
        Some(i128::from(row.a?).pow(3) * i128::from(row.b?))
    });
}

#[test]
fn strings_compare_by_their_bytes() {
    check("s < t", |row| Some(row.s? < row.t?));
    check("s = t", |row| Some(row.s? == row.t?));
    check("s != 'abca'", |row| Some(row.s? != "abca"));
    check("'abcdefghijklmna' <= s", |row| Some("abcdefghijklmna" <= &*row.s?));
    check("s <=> t", |row| Some(row.s == row.t));
    check("least(s, t)", |row| [row.s, row.t].into_iter().flatten().min());
    check("substring_index(s, ' ', 1)", |row| Some(row.s?.split(' ').next()?.to_owned()));
}

#[test]
fn a_branch_runs_on_its_own_rows() {
    check("case when b = 0 then -1 when b = 1 then null when a > 7 then a % b else b end", |row| {
        match (row.a, row.b) {
            (_, Some(0)) => Some(-1),
            (_, Some(1)) => None,
            (Some(a @ 8..), b) => Some(a % b?),
            (_, b) => b,
        }
    });
    check("coalesce(s, upper(t), string(a))", |row| {
        row.s.or(row.t.map(|t| t.to_uppercase())).or(row.a.map(|a| a.to_string()))
    });
    check(
        "b = 0 or a % b = 0",
        |row| if row.b? == 0 { Some(true) } else { Some(row.a? % row.b? == 0) },
    );
    check("a > 0 and b > 0", |row| match [row.a, row.b].map(|n| Some(n? > 0)) {
        [Some(false), _] | [_, Some(false)] => Some(false),
        [a, b] => a.and(b),
    });
}

#[test]
fn short_and_long_lists_agree() {
    check("a in (0, 1, 2, 3, 4, 5, 6, 7, 99999)", |row| Some((0..8).contains(&row.a?)));
    check("a in (1, 3)", |row| Some([1, 3].contains(&row.a?)));
    check("a in (0, 1, 2, 3, 4, 5, 6, 7, 8, null)", |row| (0..9).contains(&row.a?).then_some(true));
}

#[test]
fn small_and_large_numbers_divide_alike() {
    check("a % 7", |row| Some(row.a? % 7));
    check("pmod(a, 7)", |row| Some(row.a?.rem_euclid(7)));
    check("a div 4", |row| Some(row.a? / 4));
    check("(a * 4000000001) % 7", |row| Some(i64::from(row.a?) * 4_000_000_001 % 7));
    check("if(b = 0, 0, a div b)", |row| match row.b? {
        0 => Some(0),
        b => Some(i64::from(row.a?) / i64::from(b)),
    });
}

#[test]
fn short_and_long_decimals_compute_alike() {
    let halved = |n: i128| (n + n.signum()) / 2;
    check("cast(a as decimal(12, 0)) * b - a", |row| {
        Some(i128::from(row.a?) * (i128::from(row.b?) - 1))
    });
    check("cast(a as decimal(38, 0)) + b < a", |row| row.a.and(row.b).map(|b| b < 0));
    check("round(a * 0.5)", |row| Some(halved(row.a?.into())));
    check("round(a * 0.5 * 1000000001)", |row| Some(halved(i128::from(row.a?) * 1_000_000_001)));
    let divided = |a: i128, b: i128| (b != 0).then(|| halved(2 * a / b));
    check(
        "cast(replace(string(decimal(a) / nullif(b, 0) + 10000000000), '.', '') as decimal(38))",
        |row| Some(divided(i128::from(row.a?) * 10i128.pow(11), row.b?.into())? + 10i128.pow(21)),
    );
    check("round(cast(a as decimal(15, 2)) / nullif(b, 0))", |row| {
        divided(row.a?.into(), row.b?.into())
    });
    check("try_cast(a * 0.5d as decimal(9, 0))", |row| {
        Some(halved(row.a?.into())).filter(|n| *n < 1_000_000_000)
    });
}

#[test]
fn parts_of_strings_are_found_in_place() {
    check("length(s || t)", |row| Some((row.s? + &row.t?).chars().count()));
    check("right(s, 2)", |row| {
        let s = row.s?;
        Some(s.chars().skip(s.chars().count().saturating_sub(2)).collect::<String>())
    });
    check("substring(lower(string(a)), -3, 2)", |row| {
        let digits = row.a?.to_string();
        Some(digits[digits.len().saturating_sub(3)..digits.len() - 1].to_owned())
    });
    check("s like '%b%a%'", |row| {
        Some(row.s?.split_once('b').is_some_and(|cut| cut.1.contains('a')))
    });
    check("replace(s, 'ab', 'éééé')", |row| Some(row.s?.replace("ab", "éééé")));
    check("split_part(s, 'b', if(a > 0, 1, -1))", |row| {
        let s = row.s?;
        Some(if row.a > Some(0) { s.split('b').next() } else { s.rsplit('b').next() }?.to_owned())
    });
    check("contains(s, t)", |row| Some(row.s?.contains(&row.t?)));
    check("startswith(s, 'abca')", |row| Some(row.s?.starts_with("abca")));
    check("s ilike '%KÉ'", |row| Some(row.s?.ends_with("ké")));
    check("replace(s, 'a', t)", |row| Some(row.s?.replace('a', &row.t?)));
    check("split_part(s, 'b', -1)", |row| Some(row.s?.rsplit('b').next()?.to_owned()));
    check("regexp_extract(s, 'c([^ ]*)', 1)", |row| {
        Some(row.s?.split_once('c').map_or("", |(_, rest)| rest).split(' ').next()?.to_owned())
    });
    check("regexp_replace(s, '^a(?:bc)?(.*)b$', '<$1>')", |row| {
        let s = row.s?;
        let inner = s.strip_prefix('a').and_then(|rest| rest.strip_suffix('b'));
        Some(inner.map_or(s.clone(), |it| format!("<{}>", it.strip_prefix("bc").unwrap_or(it))))
    });
    check("replace(s, 'né', '')", |row| Some(row.s?.replace("né", "")));
    check("replace(s, 'zz', '')", |row| row.s);
    check("replace(s, 'zz', cast(null as string))", |_| None::<String>);
    check("regexp_replace(s, '[^c ]+', '')", |row| {
        Some(row.s?.replace(|it| it != 'c' && it != ' ', ""))
    });
    check("regexp_replace(s, '[a-c]+', '#')", |row| {
        let mut marked: Vec<_> = row.s?.replace(['a', 'b', 'c'], "#").chars().collect();
        marked.dedup_by(|a, b| (*a, *b) == ('#', '#'));
        Some(String::from_iter(marked))
    });
    check("regexp_replace(s, '[aé]', '--')", |row| Some(row.s?.replace(['a', 'é'], "--")));
    check("regexp_count(s || chr(10), '[ab]$')", |row| {
        Some(u8::from(row.s?.ends_with(['a', 'b'])))
    });
}

#[test]
fn the_elements_of_all_arrays_are_tested_at_once() {
    check("array_contains(array(a, b), 3)", |row| match [row.a, row.b] {
        [Some(3), _] | [_, Some(3)] => Some(true),
        [a, b] => a.and(b).map(|_| false),
    });
    check("size(array_distinct(array(s, t, 'abc', s)))", |row| {
        Some(HashSet::from([row.s, row.t, Some("abc".to_owned())]).len())
    });
    check("size(filter(if(a < 0, null, array(a, b, 5)), n -> n > 4))", |row| {
        let above = [row.a, row.b, Some(5)].into_iter().filter(|n| *n > Some(4)).count();
        row.a.is_none_or(|a| a >= 0).then_some(above)
    });
}

#[test]
fn stacked_rows_keep_their_order_across_batches() {
    let session = Session::builder().batch_rows(7).build().unwrap();
    let stacked = "select id, stack(3, 'a', id, 'b', 5L, 'c') from range(40)";
    let rows = session.sql(stacked).text_rows(TextStyle::Cast).unwrap();
    let expected = (0..40)
        .flat_map(|id| [format!("{id} a {id}"), format!("{id} b 5"), format!("{id} c null")]);
    assert_eq!(Vec::from_iter(rows.map(|row| row.unwrap().join(" "))), Vec::from_iter(expected));
}

#[test]
fn a_huge_value_is_refused_before_it_is_built() {
    for (query, complaint) in [
        ("select space(2147483647)", "over 2 GB"),
        ("select rpad('a', 2000000000, 'é')", "over 2 GB"),
        // A batch has one row at first, and grows while its values are small. One with a random
        // value cannot be tried again in slices.
        (
            "select repeat(string(id), if(id < 11, 1, 900000000) + int(rand())) from range(10, 99, 1, 1)",
            "at most 8",
        ),
    ] {
        let error = Session::new().sql(query).collect().map(drop).unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
    }
}

#[test]
fn a_seed_gives_the_same_rows_on_any_number_of_threads() {
    let draw = |threads| {
        let session = Session::builder().threads(threads).build().unwrap();
        let query = "select rand(7), monotonically_increasing_id() from (select * from range(99) union all select * from range(99))";
        session
            .sql(query)
            .text_rows(TextStyle::Cast)
            .unwrap()
            .map(Result::unwrap)
            .collect::<Vec<_>>()
    };
    let rows = draw(1);
    assert_eq!(rows, draw(3));
    for column in 0..2 {
        assert_eq!(rows.iter().map(|row| &row[column]).collect::<HashSet<_>>().len(), rows.len());
    }
}
