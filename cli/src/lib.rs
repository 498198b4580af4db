//! The firesteel command.
