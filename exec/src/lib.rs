//! The vectorized pipelines and operators of Firesteel.
