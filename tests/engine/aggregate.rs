use super::*;

#[test]
fn groups_match_a_sort_of_the_keys() {
    for (keys, distinct) in KEY_SETS.iter().flat_map(|keys| [(keys, 40), (keys, 100_000)]) {
        let mut rows = random_rows(keys, 2000, distinct, 1);
        let frames: Vec<_> = sessions().map(|session| frame(&session, "k", keys, &rows)).collect();

        rows.sort_by(|a, b| compare_rows(a, b));
        let groups = rows.chunk_by(|a, b| compare_rows(&a[..keys.len()], &b[..keys.len()]).is_eq());
        let summarize = |group: &[Vec<Value>]| {
            let numbers = || group.iter().map(|row| row[keys.len()].as_i64().unwrap());
            let results = [group.len() as i64, numbers().sum(), numbers().max().unwrap()];
            group[0][..keys.len()].iter().cloned().chain(results.map(Value::from)).collect()
        };
        let expected: Rows = groups.map(summarize).collect();

        for frame in frames {
            let by: Vec<_> = names("k", keys.len()).iter().map(|name| col(name)).collect();
            let found = frame.group_by(by).agg(["count", "sum", "max"].map(|f| call(f, "k")));
            assert_same_rows(collect(&found), expected.clone(), (keys, distinct));
        }
    }
}

#[test]
fn a_total_overflows_only_if_its_end_does() {
    let sum = |numbers: &[i64]| {
        let total = Session::new().dataset(numbers.to_vec()).to_df().agg(call("sum", "value"));
        total.collect().map(|rows| rows[0].get::<i64>(0))
    };
    assert_eq!(sum(&[i64::MAX, 5, -7]).unwrap(), i64::MAX - 2);
    assert!(sum(&[i64::MAX, 1]).unwrap_err().message().contains("overflows bigint"));
}

#[test]
fn runs_of_equal_keys_are_folded_without_a_table() {
    let session = Session::builder().threads(2).memory(1 << 20).build().unwrap();
    let groups = session.sql(
        "select count(*), min(n), max(n), sum(total)
         from (select count(*) as n, sum(id) as total from range(90000) group by id div 3 * 1000)",
    );
    assert_eq!(collect(&groups), [[30_000, 3, 3, 4_049_955_000i64].map(Value::from)]);
}

#[test]
fn few_groups_sum_small_and_large_values_alike() {
    let sums = Session::new().sql(
        "select sum(-id), sum(if(id = 5000, 4611686018427387904, 0)), count(*)
         from range(6000) group by id % 2 order by 1",
    );
    let expected = [[-9_000_000, 0, 3000], [-8_997_000, 1i64 << 62, 3000]];
    assert_eq!(collect(&sums), expected.map(|row| row.map(Value::from)));
}
