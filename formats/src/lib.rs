//! The file formats and storage of Firesteel.
