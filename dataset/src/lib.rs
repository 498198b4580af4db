//! Spark's typed Dataset, DataFrame, RDD and SQL for Rust programs, on a columnar engine.
