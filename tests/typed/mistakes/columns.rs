use firesteel::prelude::*;

#[derive(Encoder)]
struct Order {
    customer: i64,
    city: String,
    price: f64,
}

#[derive(Encoder)]
struct Customer {
    id: i32,
}

fn wrong_column(orders: Dataset<Order>) {
    let _ = orders.select(|o| o.prise);
}

fn wrong_value(orders: Dataset<Order>) {
    let _ = orders.filter_by(|o| o.price.gt("ten"));
}

fn wrong_join_key(orders: Dataset<Order>, customers: Dataset<Customer>) {
    let _ = orders.join(&customers, |o, c| o.customer.eq(c.id));
}

fn not_a_condition(orders: Dataset<Order>) {
    let _ = orders.filter_by(|o| o.price);
}

fn sum_of_text(orders: Dataset<Order>) {
    let _ = orders.agg(|o| sum(o.city));
}

fn text_method_on_a_number(orders: Dataset<Order>) {
    let _ = orders.select(|o| o.price.to_uppercase());
}

fn not_a_column(orders: Dataset<Order>) {
    let _ = orders.select(|o| (o.city, 1.0));
}

fn wrong_result(orders: Dataset<Order>) -> Dataset<(String, i64)> {
    orders.group_by(|o| o.city).agg(|o| sum(o.price))
}

fn main() {}
