//! The queries, with the parameters for which the answers are published.

use std::ops::RangeInclusive;

pub const NUMBERS: RangeInclusive<i32> = 1..=22;

/// The parameters of each query, with `|` between them.
const PARAMETERS: [&str; 22] = [
    "90",
    "15|BRASS|EUROPE",
    "BUILDING|1995-03-15",
    "1993-07-01",
    "ASIA|1994-01-01",
    "1994-01-01|0.06|24",
    "FRANCE|GERMANY",
    "BRAZIL|AMERICA|ECONOMY ANODIZED STEEL",
    "green",
    "1993-10-01",
    "GERMANY",
    "MAIL|SHIP|1994-01-01",
    "special|requests",
    "1995-09-01",
    "1996-01-01",
    "Brand#45|MEDIUM POLISHED|49|14|23|45|19|3|36|9",
    "Brand#23|MED BOX",
    "300",
    "Brand#12|Brand#23|Brand#34|1|10|20",
    "forest|1994-01-01|CANADA",
    "SAUDI ARABIA",
    "13|31|23|29|30|18|17",
];

/// Query `number` as one statement.
pub fn text(number: i32, scale: f64) -> String {
    let mut text = tpchgen::q_and_a::queries::query(number).expect("there are 22").to_owned();
    let parameters: Vec<_> = PARAMETERS[number as usize - 1].split('|').collect();
    // Backwards, so that `:1` does not take the start of `:10`.
    for (at, value) in parameters.iter().enumerate().rev() {
        text = text.replace(&format!(":{}", at + 1), value);
    }
    text = match number {
        1 => text.replace("day (3)", "day"),
        11 => text.replace(":2", &format!("{:.10}", 0.0001 / scale)),
        15 => {
            let named = text.replace(":s", "").replace("create view", "with");
            named.replacen(" as", " as (", 1).replacen(';', ")", 1)
        }
        _ => text,
    };
    let statement = text.split(';').next().unwrap_or_default().trim();
    match number {
        2 | 18 | 21 => format!("{statement}\nlimit 100\n"),
        3 => format!("{statement}\nlimit 10\n"),
        10 => format!("{statement}\nlimit 20\n"),
        _ => format!("{statement}\n"),
    }
}
