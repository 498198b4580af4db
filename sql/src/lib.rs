//! The Spark SQL parser of Firesteel.
