//! The Encoder derive macro of Firesteel.
