//! `DESCRIBE` and `SHOW`.

use firesteel_core::{DataType, Error, Result, Schema, Value, same_name};
use firesteel_functions::{builtin, builtins};
use firesteel_plan::SPECIAL_FORMS;
use firesteel_sql::Listing;

use crate::{Column, DataFrame, Dataset, Row, Session, lit};

impl Session {
    /// The names of the warehouse's databases, in order.
    pub fn database_names(&self) -> Result<Vec<String>> {
        self.catalog().database_names()
    }

    /// The names of the views and tables, in order. Those of another database start with its name.
    pub fn table_names(&self) -> Vec<String> {
        self.catalog().all_names()
    }

    /// The names of the functions that SQL can call, built in or registered, in order.
    pub fn function_names(&self) -> Vec<String> {
        self.listed_functions(&Listing::Functions)
    }

    pub(super) fn describe_function(&self, name: &str) -> Result<DataFrame> {
        let public = || builtin(&name.to_lowercase()).filter(|it| !it.is_internal()).cloned();
        let function = self.catalog().function(name).or_else(public);
        let special = SPECIAL_FORMS.into_iter().find(|form| same_name(name_in(form.0), name));
        let (usage, summary) =
            (function.as_ref().map(|it| (&*it.usage, it.summary)))
                .or(special)
                .ok_or_else(|| Error::analysis(format_args!("there is no function `{name}`")))?;
        let mut lines =
            vec![format!("Function: {}", name_in(usage)), format!("Usage: {usage} - {summary}")];
        let example = function.and_then(|function| function.example);
        lines
            .extend(example.map(|it| format!("Example: SELECT {} gives {}", it.select, it.result)));
        Ok(self.listing(["function_desc"], lines.into_iter().map(|line| [line])))
    }

    /// In `pattern`, `*` stands for any characters and `|` separates alternatives.
    pub(super) fn show(&self, listing: &Listing, pattern: Option<String>) -> Result<DataFrame> {
        let commands = self.commands();
        let (rows, name_position) = match listing {
            Listing::Catalogs => (commands.show_catalogs()?, 0),
            Listing::Databases => (commands.show_databases()?, 0),
            Listing::CurrentDatabase => (commands.show_current_database()?, 1),
            Listing::Tables(database) => (commands.show_tables(database, false)?, 1),
            Listing::Views(database) => (commands.show_tables(database, true)?, 1),
            _ => (self.show_functions(listing).relation(), 0),
        };
        let rows = Dataset::new(self, rows);
        let Some(pattern) = pattern else { return Ok(rows) };
        let regex = format!("(?i)^(?:{})$", pattern.trim().replace('*', ".*"));
        Ok(rows.filter_by(Column::call("rlike", vec![Column::at(name_position), lit(regex)])))
    }

    fn show_functions(&self, listing: &Listing) -> DataFrame {
        self.listing(["function"], self.listed_functions(listing).into_iter().map(|name| [name]))
    }

    fn listed_functions(&self, listing: &Listing) -> Vec<String> {
        let mut names = vec![];
        if *listing != Listing::SystemFunctions {
            names.extend(self.catalog().function_names());
        }
        if *listing != Listing::UserFunctions {
            names.extend(SPECIAL_FORMS.map(|(usage, _)| name_in(usage).to_owned()));
            let all = builtins().iter().flat_map(|(_, functions)| functions);
            for function in all.filter(|function| !function.is_internal()) {
                names.extend(
                    function.aliases.iter().chain([&&*function.name]).map(|name| name.to_string()),
                );
            }
        }
        names.sort_unstable();
        names.dedup();
        names
    }

    /// A DataFrame of strings.
    pub(super) fn listing<const N: usize>(
        &self,
        titles: [&str; N],
        rows: impl IntoIterator<Item = [impl Into<Value>; N]>,
    ) -> DataFrame {
        let rows = rows.into_iter().map(|row| Row::new(row.map(Into::into).into()));
        self.dataframe(Schema::new(titles.map(|title| (title, DataType::String))), rows)
    }
}

/// The name of the function that is called as `usage`.
fn name_in(usage: &str) -> &str {
    usage.split_once('(').map_or(usage, |(name, _)| name)
}
