use firesteel::prelude::*;

#[derive(Encoder)]
struct Order {
    city: String,
}

fn mistakes(orders: Dataset<Order>) {
    let _ = orders.filter_view(view!(|order| order.town == "Oslo"));
    let _ = orders.map_view(view!(|order: &Order| order.city));
}

fn a_view_cannot_outlive_its_row(orders: Dataset<Order>) {
    static LAST: std::sync::Mutex<&str> = std::sync::Mutex::new("");
    let _ = orders.map_view(view!(|order| *LAST.lock().unwrap() = order.city));
}

fn main() {}
