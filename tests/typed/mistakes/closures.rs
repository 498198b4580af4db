use firesteel::prelude::*;

fn borrowed_rows(lines: Dataset<String>) {
    let _ = lines.flat_map(|line| line.split(' '));
    let _ = lines.map(|line| line.trim());
}

fn column_for_closure(frame: DataFrame) {
    let _ = frame.filter(col("price").gt(10));
}

fn main() {}
