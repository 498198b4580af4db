//! Typed columns cost nothing: they plan to the same steps as the same SQL.

use firesteel::prelude::*;

use super::{Customer, Order, customers, orders};

fn tables() -> (Dataset<Order>, Dataset<Customer>) {
    let session = Session::new();
    let (orders, customers) = (session.dataset(orders()), session.dataset(customers()));
    orders.create_or_replace_temp_view("o").unwrap();
    customers.create_or_replace_temp_view("c").unwrap();
    (orders, customers)
}

#[track_caller]
fn assert_same_plan<T>(typed: &Dataset<T>, sql: &str) {
    let physical = |explained: String| explained.split_once("== Physical").unwrap().1.to_owned();
    let expected = physical(typed.session().sql(sql).explain().unwrap());
    // A key that is a member of a struct has no name of its own.
    let found = physical(typed.explain().unwrap()).replace("[key", "[name");
    assert!(found == expected, "{found}\n{expected}");
}

#[test]
fn a_filter_and_groups() {
    let totals = tables()
        .0
        .filter_by(|o| o.price.gt(5.0))
        .group_by(|o| o.customer)
        .agg(|o| (sum(o.price), count()));
    assert_same_plan(
        &totals,
        "select customer, sum(price), count(*) count from o where price > 5.0D group by customer",
    );
}

#[test]
fn a_join_and_a_top() {
    let (o, c) = tables();
    let top = o
        .join(&c, |o, c| o.customer.eq(c.id))
        .filter_by(|(o, c)| o.id.gt(3) & c.name.ne("Bo"))
        .group_by(|(_, c)| c.name)
        .agg(|(o, _)| sum(o.price))
        .sort_by(|(_, total)| total.desc())
        .limit(2);
    let sql = "select name, sum(price) from o join c on customer = c.id \
               where o.id > 3 and name != 'Bo' group by name order by 2 desc limit 2";
    assert_same_plan(&top, sql);
}

#[test]
fn an_outer_join() {
    let (o, c) = tables();
    let joined = o.left_join(&c, |o, c| o.customer.eq(c.id));
    let sql = "select name, max(o.id) from o left join c on customer = c.id group by name";
    assert_same_plan(&joined.group_by(|(_, c)| c.name).agg(|(o, _)| max(o.id)), sql);
}
