//! The scalar, aggregate, generator and window functions of Firesteel.
