//! The expressions, logical plan, analyzer and optimizer of Firesteel.
