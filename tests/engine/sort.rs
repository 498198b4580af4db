use super::*;

#[test]
fn sorts_and_their_first_rows_match_a_stable_sort() {
    let cases = KEY_SETS.iter().flat_map(|keys| [(keys, 30, false), (keys, 100_000, true)]);
    for (keys, distinct, starts_descending) in cases {
        let is_descending = |at: usize| at.is_multiple_of(2) == starts_descending;
        let rows = random_rows(keys, 2000, distinct, 3);
        let mut expected = rows.clone();
        expected.sort_by(|a, b| {
            let order = |at| {
                if is_descending(at) { compare(&b[at], &a[at]) } else { compare(&a[at], &b[at]) }
            };
            (0..keys.len()).map(order).fold(Ordering::Equal, Ordering::then)
        });
        let numbers =
            |rows: &[Vec<Value>]| Vec::from_iter(rows.iter().map(|row| row[keys.len()].as_i64()));

        for session in sessions() {
            let columns = names("k", keys.len()).into_iter().map(|name| col(&name)).enumerate();
            let order =
                columns.map(|(at, key)| if is_descending(at) { key.desc() } else { key.asc() });
            let sorted = frame(&session, "k", keys, &rows).sort(order.collect::<Vec<_>>());
            assert!(numbers(&collect(&sorted)) == numbers(&expected), "{keys:?}");
            for count in [1, 70] {
                let first = collect(&sorted.limit(count));
                assert_eq!(numbers(&first), numbers(&expected[..count]), "{keys:?}");
            }
        }
    }
}
