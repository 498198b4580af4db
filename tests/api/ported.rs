//! The DataFrame methods that a job from Spark meets less often.

use super::*;

fn json(rows: DataFrame) -> String {
    serde_json::to_string(&rows.collect().unwrap()).unwrap().replace('"', "'")
}

fn stock() -> DataFrame {
    session().sql("values ('tea', 1, 'a'), ('jam', null, 'a'), ('tea', 3, null) as t(item, n, bin)")
}

#[test]
fn a_row_serializes_by_its_schema() {
    let row = session()
        .sql("select 1.50 d, date'2024-01-31' t, array(named_struct('a', null)) s, map('k', 2) m");
    assert_eq!(json(row), "[{'d':'1.50','t':'2024-01-31','s':[{'a':null}],'m':{'k':2}}]");
}

#[test]
fn columns_change_together() {
    let swapped = stock().with_columns([("item", col("bin")), ("bin", col("item")), ("x", lit(0))]);
    assert_eq!(json(swapped.limit(1)), "[{'item':'a','n':1,'bin':'tea','x':0}]");
    let chosen =
        stock().transform(|it| it.select(it.col_regex(".*N").unwrap())).filter_sql("n > 2");
    assert_eq!(json(chosen), "[{'n':3,'bin':null}]");
    let filled = stock()
        .fill_nulls_by([("n", lit(0)), ("bin", lit("-"))])
        .replace("item", [("tea", "jam"), ("jam", "oak")]);
    assert_eq!(
        json(filled.offset(1)),
        "[{'item':'oak','n':0,'bin':'a'},{'item':'jam','n':3,'bin':'-'}]"
    );
    assert_eq!(session().range(0..9).tail(2).unwrap(), [7, 8]);
}

#[test]
fn rows_with_too_few_values_are_dropped() {
    let kept = |least| stock().drop_nulls_with_threshold(least, ["n", "bin"]).count().unwrap();
    assert_eq!([0, 1, 2, 3].map(kept), [3, 3, 1, 0]);
    assert_eq!(stock().drop_nulls_with_threshold(1, "n").count().unwrap(), 2);
}

#[test]
fn members_of_structs_are_set_and_dropped() {
    let rows = session().sql("select if(id = 0, named_struct('a', 1, 'b', named_struct('c', 2, 'd', 3)), null) s from range(2)");
    let edited = col("s").with_field("A", "x").with_field("b.e", 4).drop_fields("b.c").alias("s");
    assert_eq!(json(rows.select(edited)), "[{'s':{'A':'x','b':{'d':3,'e':4}}},{'s':null}]");
    assert!(rows.select(col("s").drop_fields(["a", "b"])).collect().is_err());
}

#[test]
fn statistics_summarize_columns() {
    let summary = stock().select("n").summary(["count", "50%", "max"]);
    assert_eq!(
        json(summary),
        "[{'summary':'count','n':'2'},{'summary':'50%','n':'1'},{'summary':'max','n':'3'}]"
    );
    assert!(stock().summary("101%").collect().is_err());
    assert_eq!(stock().approx_quantile("n", &[0.0, 1.0]).unwrap(), [1.0, 3.0]);
    assert_eq!(stock().limit(0).approx_quantile("n", &[0.5]).unwrap(), [0.0; 0]);
    let table = stock().crosstab("item", "bin").sort("item_bin");
    assert_eq!(
        json(table),
        "[{'item_bin':'jam','a':1,'null':0},{'item_bin':'tea','a':1,'null':1}]"
    );
}

#[test]
fn random_parts_neither_overlap_nor_lose_rows() {
    let rows = Session::new().range(0..20_000).distinct();
    let parts = rows.random_split([6.0, 0.0, 3.0, 1.0], 7).map(|part| part.collect().unwrap());
    assert!((11_500..12_500).contains(&parts[0].len()) && parts[1].is_empty());
    assert_eq!(sorted(Ok(parts.concat())), Vec::from_iter(0..20_000));
    assert!(rows.random_split([-1.0, 2.0], 7)[1].count().is_err());

    let sample = rows.sample_by(col("id") % 4, [(0, 1.0), (1, 0.1)], 7).collect().unwrap();
    let [all, some, none, _] =
        [0, 1, 2, 3].map(|key| sample.iter().filter(|n| *n % 4 == key).count());
    assert!(all == 5000 && (400..600).contains(&some) && none == 0);
}
