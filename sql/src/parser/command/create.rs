//! `CREATE` of views, tables and databases.

use firesteel_core::{Field, Result};
use firesteel_plan::unresolved::{Expression, GLOBAL_DATABASE, Name};

use super::DATABASE_WORDS;
use crate::parser::{Parser, syntax};
use crate::{
    ColumnDefinition, Constraint, CreateDatabase, CreateTable, CreateView, IfExists,
    PartitionTransform, Properties, SqlExpression, StatementKind, Storage, TableDefinition,
    TableName,
};

/// Spark's names for partition transforms, each with the usual one.
const TRANSFORMS: &[(&str, &str)] = &[
    ("IDENTITY", "identity"),
    ("BUCKET", "bucket"),
    ("TRUNCATE", "truncate"),
    ("YEARS", "years"),
    ("YEAR", "years"),
    ("MONTHS", "months"),
    ("MONTH", "months"),
    ("DAYS", "days"),
    ("DAY", "days"),
    ("DATE", "days"),
    ("HOURS", "hours"),
    ("HOUR", "hours"),
    ("DATE_HOUR", "hours"),
];

impl Parser<'_> {
    pub(super) fn create(&mut self) -> Result<StatementKind> {
        if self.eat_any(DATABASE_WORDS) {
            return self.database_definition().map(StatementKind::CreateDatabase);
        }
        let replaces = self.eat("OR REPLACE");
        let is_global = self.eat("GLOBAL");
        let is_temporary = self.eat_any(&["TEMPORARY", "TEMP"]) || is_global;
        let (origin, is_external) = (self.here(), self.eat("EXTERNAL"));
        let is_view = self
            .choose(&[("VIEW", true), ("TABLE", false)])
            .ok_or_else(|| self.unknown("CREATE"))?;
        let if_exists = self.if_exists(replaces)?;
        let mut name = self.path()?;
        if is_global {
            name.insert(0, GLOBAL_DATABASE.into());
        }
        match is_view {
            true => self.view(name, if_exists, is_temporary),
            false => match self.table_definition(name, if_exists, is_temporary)? {
                StatementKind::CreateTable(table)
                    if is_external && table.storage.path.is_none() =>
                {
                    Err(syntax("an EXTERNAL table needs a LOCATION", &origin))
                }
                table => Ok(table),
            },
        }
    }

    fn if_exists(&mut self, replaces: bool) -> Result<IfExists> {
        match (self.here(), replaces, self.eat("IF NOT EXISTS")) {
            (origin, true, true) => Err(syntax("choose OR REPLACE or IF NOT EXISTS", &origin)),
            (_, true, false) => Ok(IfExists::Replace),
            (_, false, true) => Ok(IfExists::Keep),
            (_, false, false) => Ok(IfExists::Fail),
        }
    }

    fn database_definition(&mut self) -> Result<CreateDatabase> {
        let (if_exists, name) = (self.if_exists(false)?, self.path()?);
        let (comment, location, properties) = Default::default();
        let mut database = CreateDatabase { name, if_exists, comment, location, properties };
        loop {
            if self.eat("COMMENT") {
                database.comment = Some(self.string()?);
            } else if self.eat("LOCATION") {
                database.location = Some(self.string()?);
            } else if self.eat_any(&["WITH DBPROPERTIES", "WITH PROPERTIES"]) {
                database.properties = self.properties()?;
            } else {
                return Ok(database);
            }
        }
    }

    pub(super) fn view(
        &mut self,
        name: TableName,
        if_exists: IfExists,
        is_temporary: bool,
    ) -> Result<StatementKind> {
        if self.sees_at(self.past_parentheses(0).unwrap_or(0), "USING") {
            let (TableDefinition { columns, .. }, mut storage) =
                (self.table_elements()?, Storage::default());
            while self.storage_clause(&mut storage)? {}
            return Ok(StatementKind::CreateFileView(name, if_exists, columns, storage));
        }
        let column = |parser: &mut Self| {
            let name = parser.name()?;
            parser.after("COMMENT", Self::string).map(|_| name)
        };
        let columns = if self.sees("(") { self.list_in_parentheses(column)? } else { vec![] };
        let (mut comment, mut properties) = Default::default();
        while self.note_clause(&mut comment, &mut properties)? {}
        self.refuse(&["WITH SCHEMA", "PARTITIONED ON"])?;
        self.expect("AS")?;
        let (start, query) = (self.position, self.query()?);
        let text = self.text_since(start);
        Ok(StatementKind::CreateView(CreateView {
            name,
            if_exists,
            is_temporary,
            columns,
            comment,
            properties,
            query,
            text,
        }))
    }

    pub(super) fn table_definition(
        &mut self,
        name: TableName,
        if_exists: IfExists,
        is_temporary: bool,
    ) -> Result<StatementKind> {
        let like = self.after("LIKE", Self::path)?;
        let (mut definition, mut storage) = (self.table_elements()?, Storage::default());
        loop {
            self.refuse(&["CLUSTERED BY", "CLUSTER BY", "ROW FORMAT", "DEFAULT COLLATION"])?;
            if self.eat("PARTITIONED BY") {
                let columns = &mut definition.columns;
                definition.partition_by =
                    self.list_in_parentheses(|it| it.partitioning(columns))?;
            } else if !self.note_clause(&mut definition.comment, &mut definition.properties)?
                && !self.storage_clause(&mut storage)?
            {
                break;
            }
        }
        let has_query = like.is_none() && (self.eat("AS") || !self.is_at_statement_end());
        let query = has_query.then(|| self.query()).transpose()?;
        let table = CreateTable { name, if_exists, is_temporary, definition, like, storage, query };
        Ok(StatementKind::CreateTable(table))
    }

    /// An item of `PARTITIONED BY`. One with a type is added to `columns`.
    fn partitioning(&mut self, columns: &mut Vec<ColumnDefinition>) -> Result<Name> {
        if self.sees_at(1, "(") || self.sees_at(1, ".") {
            let transform = self.partition_transform()?;
            return Ok(match &transform.column[..] {
                [column] if &*transform.name == "identity" => column.clone(),
                _ => transform.to_string().into(),
            });
        } else if !self.is_name_at(1) {
            return self.name();
        }
        let name = self.name()?;
        columns.push(self.column_definition(name.clone())?);
        Ok(name)
    }

    /// A call such as `bucket(8, id)`, or the member of a struct.
    pub(crate) fn partition_transform(&mut self) -> Result<PartitionTransform> {
        if !self.sees_at(1, "(") {
            return Ok(PartitionTransform {
                name: "identity".into(),
                width: None,
                column: self.path()?,
            });
        }
        let (start, name) = (self.position, self.choose(TRANSFORMS));
        let name = name.ok_or_else(|| self.unknown("the partition transform"))?;
        let (mut widths, mut columns) = (Vec::new(), Vec::new());
        self.list_in_parentheses(|parser| {
            match parser.sees_number() {
                true => widths.push(parser.signed_number().parse::<i32>().unwrap_or(0)),
                false => columns.push(parser.path()?),
            }
            Ok(())
        })?;
        let (width, column) =
            match (matches!(name, "bucket" | "truncate"), &widths[..], &columns[..]) {
                (true, &[width], [column]) if width > 0 => (Some(width as u32), column.clone()),
                (false, [], [column]) => (None, column.clone()),
                (has_width, ..) => {
                    let number = if has_width { "a positive number and " } else { "" };
                    return Err(syntax(
                        format_args!("{name} takes {number}a column"),
                        &self.since(start),
                    ));
                }
            };
        Ok(PartitionTransform { name: name.into(), width, column })
    }

    /// Columns and constraints in parentheses, if those come next.
    fn table_elements(&mut self) -> Result<TableDefinition> {
        let mut table = TableDefinition::default();
        if self.sees("(") && !self.sees_subquery() {
            self.list_in_parentheses(|parser| {
                parser.refuse(&["PRIMARY KEY", "FOREIGN KEY", "UNIQUE ("])?;
                if parser.sees_at(2, "CHECK") && parser.eat("CONSTRAINT") {
                    table.constraints.push(parser.constraint()?);
                } else {
                    let name = parser.name()?;
                    table.columns.push(parser.column_definition(name)?);
                }
                Ok(())
            })?;
        }
        Ok(table)
    }

    /// What follows `CONSTRAINT`.
    pub(super) fn constraint(&mut self) -> Result<Constraint> {
        let name = self.name()?;
        self.refuse(&["PRIMARY KEY", "FOREIGN KEY", "UNIQUE"])?;
        self.expect("CHECK")?;
        Ok(Constraint { name, condition: self.in_parentheses(|it| it.stored(Self::expression))? })
    }

    /// What follows the `name` of a column.
    pub(super) fn column_definition(&mut self, name: Name) -> Result<ColumnDefinition> {
        let (data_type, text_types) = self.column_type()?;
        let mut column = ColumnDefinition { text_types, ..Field::new(name, data_type).into() };
        loop {
            self.refuse(&[
                "GENERATED BY DEFAULT",
                "GENERATED ALWAYS AS IDENTITY",
                "PRIMARY KEY",
                "UNIQUE",
                "CHECK",
                "REFERENCES",
                "CONSTRAINT",
            ])?;
            if self.eat("NOT NULL") {
                column.not_null = true;
            } else if self.eat("DEFAULT") {
                column.default = Some(self.stored(Self::value)?);
            } else if self.eat("GENERATED ALWAYS AS") {
                column.generated = Some(self.in_parentheses(|it| it.stored(Self::expression))?);
            } else if self.eat("COMMENT") {
                column.comment = Some(self.string()?);
            } else {
                return Ok(column);
            }
        }
    }

    /// An expression that is kept for later queries.
    pub(crate) fn stored(
        &mut self,
        rule: fn(&mut Self) -> Result<Expression>,
    ) -> Result<SqlExpression> {
        self.is_stored = true;
        let (start, expression) = (self.position, rule(self)?);
        self.is_stored = false;
        Ok(SqlExpression { text: self.text_since(start), expression })
    }

    /// Takes `COMMENT` or `TBLPROPERTIES`, and says whether one came.
    fn note_clause(
        &mut self,
        comment: &mut Option<String>,
        properties: &mut Properties,
    ) -> Result<bool> {
        if self.eat("COMMENT") {
            *comment = Some(self.string()?);
        } else if self.eat("TBLPROPERTIES") {
            properties.extend(self.properties()?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}
