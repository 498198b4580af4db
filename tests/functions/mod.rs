//! The built-in functions. Their edge cases are among the files in `sql/cases`.

mod columns;
mod reference;
