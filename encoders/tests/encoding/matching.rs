//! Data is read as another type by name, and only without loss.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_encoders::Encoder;

use crate::reread;

#[derive(Encoder, Debug, PartialEq)]
struct Old {
    id: i32,
    #[encoder(rename = "CITY")]
    city: String,
    parts: Vec<OldPart>,
    rank: Option<u8>,
}

#[derive(Encoder, Debug, PartialEq)]
struct OldPart {
    weight: f32,
    code: u8,
}

fn old() -> [Old; 1] {
    [Old { id: 7, city: "Oslo".into(), parts: vec![OldPart { weight: 0.5, code: 1 }], rank: None }]
}

fn problem<T: Encoder, U: Encoder>(rows: &[T]) -> String {
    reread::<T, U>(rows).err().expect("an error").to_string()
}

#[test]
fn takes_a_subset_by_name_widens_and_fills_in() {
    #[derive(Encoder, Debug, PartialEq)]
    struct New {
        parts: Vec<NewPart>,
        city: String,
        id: Option<i64>,
        #[encoder(default = nine)]
        rank: i16,
        #[encoder(default)]
        tags: Vec<String>,
    }
    #[derive(Encoder, Debug, PartialEq)]
    struct NewPart {
        #[encoder(default = nine)]
        count: i16,
        weight: f64,
    }
    fn nine() -> i16 {
        9
    }

    let parts = vec![NewPart { count: 9, weight: 0.5 }];
    let new = New { parts, city: "Oslo".into(), id: Some(7), rank: 9, tags: vec![] };
    assert_eq!(reread::<_, New>(&old()).unwrap(), [new]);
}

#[test]
fn a_tuple_goes_by_position() {
    assert_eq!(reread::<_, (f64, i16)>(&old()[0].parts).unwrap(), [(0.5, 1)]);
    assert!(problem::<_, (i32, String)>(&old()).starts_with("a tuple of 2 needs as many columns"));
}

#[test]
fn a_missing_column_lists_those_that_there_are() {
    #[derive(Encoder)]
    struct Typo {
        citty: Option<String>,
    }
    let expected = "there is no column `citty` (did you mean `CITY`?); \
                    the columns are: `id`, `CITY`, `parts`, `rank`";
    assert_eq!(problem::<_, Typo>(&old()), expected);
}

#[test]
fn a_narrowing_names_the_column_and_both_types() {
    let rows = [(BTreeMap::from([(1i8, (2i64,))]),)];
    let message = problem::<_, (BTreeMap<i16, (i32,)>,)>(&rows);
    assert!(message.starts_with("column `_1.value._1` is bigint, which cannot be read as int"));
    assert!(reread::<i64, f64>(&[1]).is_err());
    assert!(reread::<i32, f32>(&[1]).is_err());
    assert!(reread::<i8, u64>(&[1]).is_err());
    assert!(reread::<u32, i32>(&[1]).is_err());
    assert!(reread::<i32, String>(&[1]).is_err());
    assert_eq!(reread::<u32, i64>(&[u32::MAX]).unwrap(), [i64::from(u32::MAX)]);
    assert_eq!(reread::<i64, i128>(&[i64::MIN]).unwrap(), [i128::from(i64::MIN)]);
}

#[test]
fn a_null_needs_an_option() {
    let rows = [Some(8), None];
    assert!(
        problem::<_, i32>(&rows)
            .starts_with("column `value`: found a null; read the column as an Option")
    );
    assert_eq!(reread::<_, Option<i32>>(&rows).unwrap(), rows);
    let nested = [((1, vec![None::<i32>]),)];
    assert!(
        problem::<_, ((i32, Vec<i32>),)>(&nested)
            .starts_with("column `_1._2.element`: found a null")
    );
}

#[test]
fn values_that_a_type_cannot_hold_are_errors() {
    #[derive(Encoder)]
    enum Side {
        Left,
        Right,
    }
    let text = ["up".to_owned()];
    assert_eq!(
        problem::<_, Side>(&text),
        r#"column `value`: "up" is not one of ["Left", "Right"]"#
    );
    assert_eq!(problem::<_, char>(&text), r#"column `value`: "up" is not one character"#);
    assert_eq!(problem::<_, [i32; 3]>(&[vec![1, 2]]), "column `value`: found 2 elements, not 3");
    assert!(problem::<_, BTreeSet<i32>>(&[vec![1, 1]]).contains("the same key twice"));
    assert!(problem::<_, u128>(&[-1i128]).contains("does not fit u128"));
}

#[test]
fn an_enum_reads_data_from_before_it_grew() {
    #[derive(Encoder)]
    enum Before {
        Paid(i32),
    }
    #[derive(Encoder, Debug, PartialEq)]
    enum After {
        Refunded(String),
        Paid(i64),
    }
    assert_eq!(reread::<_, After>(&[Before::Paid(3)]).unwrap(), [After::Paid(3)]);
}
