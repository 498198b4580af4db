//! Example programs. Each stands in a file of its own beside this folder.
