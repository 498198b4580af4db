//! `ALTER TABLE`, which changes no data file.

use firesteel_catalog::Engine;
use firesteel_catalog::transactional::char_lengths;
use firesteel_core::{DataType, Error, Result, same_name};
use firesteel_functions::cast::is_lossless;
use firesteel_plan::unknown_name;
use firesteel_plan::unresolved::{Expression, ExpressionKind, Name};
use firesteel_sql::{Alteration, ColumnChange, ColumnDefinition, ColumnPosition, NewColumn};
use serde_json::{Value as Json, json};

use super::expressions::check_expressions;
use super::{BUILD, filter, has_rows};
use crate::config::Config;
use crate::config::definition::{CHAR_TYPE, COMMENT, CONSTRAINT, DEFAULT};
use crate::config::properties::{COLUMN_MAPPING, COMMIT_TIMESTAMPS, TYPE_WIDENING};
use crate::config::schema::{self, ColumnMapping, StructField, TYPE_CHANGES, Type};
use crate::files::FileSet;
use crate::log::Log;
use crate::transaction::{Reads, Transaction};

pub(crate) fn alter(log: &Log, alteration: &Alteration, engine: &dyn Engine) -> Result<()> {
    let mut transaction = Transaction::begin(log, Some(log.existing()?), engine)?;
    let mut operation = "";
    transaction.change_config(|config| apply(config, alteration).map(|name| operation = name))?;
    let read = check_expressions(&transaction)?;
    if let Alteration::ChangeColumn(path, ColumnChange::Type(new)) = alteration
        && new.field.data_type != DataType::String
        && read.iter().any(|name| same_name(name, &path[0]))
    {
        return Err(Error::analysis(format_args!(
            "the type of `{}` cannot change, as a constraint or a generated column reads it",
            path[0]
        )));
    }
    if let Some((is_broken, rule)) = new_rule(alteration) {
        let breaks = move |files: FileSet| {
            has_rows(filter(files.into_relation()?, Some(is_broken.clone())), engine)
        };
        if breaks(transaction.file_set(transaction.files().to_vec()))? {
            return Err(log
                .root
                .within(Error::data(format_args!("it has a row that breaks {rule}"))));
        }
        transaction.depend_on(Reads::Some(Box::new(breaks)));
    }
    transaction.commit(operation)
}

/// Changes `config`, and names the operation.
fn apply(config: &mut Config, alteration: &Alteration) -> Result<&'static str> {
    Ok(match alteration {
        Alteration::SetComment(comment) => {
            config.metadata.description.clone_from(comment);
            "SET TBLPROPERTIES"
        }
        Alteration::SetProperties(properties) => {
            config.set_properties(properties).map(|()| "SET TBLPROPERTIES")?
        }
        Alteration::UnsetProperties(keys) => {
            let keys = Vec::from_iter(keys.iter().map(|key| Config::canonical_key(key)));
            config
                .metadata
                .configuration
                .retain(|key, _| !keys.contains(&key.as_str()) || key == COMMIT_TIMESTAMPS);
            "UNSET TBLPROPERTIES"
        }
        Alteration::AddColumns(columns) => columns
            .iter()
            .try_for_each(|column| add_column(config, column))
            .map(|()| "ADD COLUMNS")?,
        Alteration::DropColumns(paths, if_exists) => {
            require_mapping(config, "drop")?;
            for path in paths {
                match find(&mut config.fields, path) {
                    Ok((fields, at)) if fields.len() > 1 => _ = fields.remove(at),
                    Ok(_) => {
                        return Err(Error::analysis("the last column or member cannot be dropped"));
                    }
                    Err(_) if *if_exists => {}
                    Err(unknown) => return Err(unknown),
                }
            }
            "DROP COLUMNS"
        }
        Alteration::ChangeColumn(path, change) => change_column(config, path, change)?,
        Alteration::AddConstraint(constraint) => {
            config.add_constraint(constraint).map(|()| "ADD CONSTRAINT")?
        }
        Alteration::DropConstraint(name, if_exists) => {
            let key = format!("{CONSTRAINT}{}", name.to_lowercase());
            if config.metadata.configuration.remove(&key).is_none() && !if_exists {
                let known = config
                    .metadata
                    .configuration
                    .keys()
                    .filter_map(|key| key.strip_prefix(CONSTRAINT));
                return Err(unknown_name("constraint", name, &Vec::from_iter(known)));
            }
            "DROP CONSTRAINT"
        }
        Alteration::Rename(_) | Alteration::SetLocation(_) => {
            return Err(Error::internal("a log has no name"));
        }
    })
}

/// When a row breaks the rule that `alteration` adds, and that rule's text.
fn new_rule(alteration: &Alteration) -> Option<(Expression, String)> {
    match alteration {
        Alteration::AddConstraint(constraint) => {
            Some((BUILD.is_not_true(&constraint.condition.expression), constraint.to_string()))
        }
        Alteration::ChangeColumn(path, ColumnChange::NotNull(true)) => {
            let is_null = BUILD.call("isnull", [&BUILD.node(ExpressionKind::Column(path.clone()))]);
            Some((is_null, format!("`{}` NOT NULL", path.join("."))))
        }
        _ => None,
    }
}

fn add_column(
    config: &mut Config,
    NewColumn { parent, column, position }: &NewColumn,
) -> Result<()> {
    column.check_can_be_added()?;
    let (field, fields) = (StructField::of_column(column)?, members(&mut config.fields, parent)?);
    if !parent.is_empty() && field.text(CHAR_TYPE).is_some() {
        return Err(Error::unsupported("adding a char or a varchar to a struct"));
    }
    place(fields, field, position.as_ref())
}

fn change_column(
    config: &mut Config,
    path: &[Name],
    change: &ColumnChange,
) -> Result<&'static str> {
    let may_widen = config.is_on(TYPE_WIDENING);
    if let ColumnChange::Name(new) = change {
        require_mapping(config, "rename")?;
        let partitions = config.metadata.partition_columns.iter_mut();
        partitions
            .filter(|it| path.len() == 1 && same_name(it, &path[0]))
            .for_each(|it| *it = new.to_string());
    }
    let (fields, at) = find(&mut config.fields, path)?;
    let field = &mut fields[at];
    match change {
        ColumnChange::Name(new) => {
            field.name = new.to_string();
            return Ok("RENAME COLUMN");
        }
        ColumnChange::Comment(comment) => field.set_text(COMMENT, Some(comment)),
        ColumnChange::Default(_) | ColumnChange::NotNull(true) if path.len() > 1 => {
            return Err(Error::unsupported("a default or NOT NULL on a struct's member"));
        }
        ColumnChange::Default(default) => {
            field.set_text(DEFAULT, default.as_ref().map(|it| &*it.text))
        }
        ColumnChange::NotNull(is_set) => field.nullable = !is_set,
        ColumnChange::Type(new) => widen(field, new, may_widen)?,
        ColumnChange::Position(position) => {
            let field = fields.remove(at);
            place(fields, field, Some(position))?;
        }
    }
    Ok("CHANGE COLUMN")
}

/// The files keep the old type, so the new one must hold all its values.
fn widen(field: &mut StructField, new: &ColumnDefinition, may_widen: bool) -> Result<()> {
    use DataType::{Date, Decimal, Float32, Float64, Int64, TimestampNtz};
    let (old, target) = (field.column()?, StructField::of_column(new)?);
    let (from, to) = (&old.field.data_type, &new.field.data_type);
    let length =
        |column: &ColumnDefinition| column.text_types.first().and_then(|text| text.max_length());
    let is_longer = *to == DataType::String
        && char_lengths(new).is_empty()
        && length(new).is_none_or(|new| length(&old).is_some_and(|old| old <= new));
    if old.declared_type() == new.declared_type() {
        return Ok(());
    } else if from == to && is_longer {
        field.set_text(CHAR_TYPE, target.text(CHAR_TYPE));
        return Ok(());
    }
    // Parquet stores the small integers as `int`, and a decimal must have room for that.
    let is_wider = match (from, to) {
        _ if from == to || from.is_unsigned() || to.is_unsigned() => false,
        (Date, TimestampNtz(_)) => true,
        (Decimal { .. }, Float32 | Float64) | (_, Float32) => false,
        (_, Decimal { precision, scale }) if from.is_integer() => {
            precision - scale >= if *from == Int64 { 20 } else { 10 }
        }
        _ => from.is_numeric() && is_lossless(from, to),
    };
    if !is_wider || !may_widen {
        let advice = if is_wider {
            format!("set `{TYPE_WIDENING}` first")
        } else {
            "replace the table".to_owned()
        };
        let (from, to) = (old.declared_type(), new.declared_type());
        return Err(Error::analysis(format_args!(
            "`{}` cannot change from {from} to {to}; {advice}",
            field.name
        )));
    }
    let change = json!({"fromType": field.kind, "toType": target.kind});
    if let Json::Array(changes) = field.metadata.entry(TYPE_CHANGES).or_insert(json!([])) {
        changes.push(change);
    }
    field.kind = target.kind;
    Ok(())
}

fn place(
    fields: &mut Vec<StructField>,
    field: StructField,
    position: Option<&ColumnPosition>,
) -> Result<()> {
    let at = match position {
        None => fields.len(),
        Some(ColumnPosition::First) => 0,
        Some(ColumnPosition::After(name)) => position_of(fields, name)? + 1,
    };
    fields.insert(at, field);
    Ok(())
}

fn require_mapping(config: &Config, verb: &str) -> Result<()> {
    match config.column_mapping() {
        ColumnMapping::None => Err(Error::analysis(format_args!(
            "to {verb} a column, first set the property `{COLUMN_MAPPING}` to 'name'"
        ))),
        _ => Ok(()),
    }
}

/// The fields among which the one at `path` is, and its position there.
fn find<'f>(
    fields: &'f mut Vec<StructField>,
    path: &[Name],
) -> Result<(&'f mut Vec<StructField>, usize)> {
    let fields = members(fields, &path[..path.len() - 1])?;
    position_of(fields, &path[path.len() - 1]).map(|at| (fields, at))
}

/// The members of the struct at `path`, in which `element`, `key` and `value` lead into arrays and maps.
fn members<'f>(
    fields: &'f mut Vec<StructField>,
    path: &[Name],
) -> Result<&'f mut Vec<StructField>> {
    let Some((name, mut rest)) = path.split_first() else { return Ok(fields) };
    let at = position_of(fields, name)?;
    let mut kind = &mut fields[at].kind;
    loop {
        kind = match (kind, rest.first().map(|part| part.to_lowercase()).as_deref()) {
            (Type::Struct { fields }, _) => return members(fields, rest),
            (Type::Array { element_type: inner, .. }, Some("element"))
            | (Type::Map { key_type: inner, .. }, Some("key"))
            | (Type::Map { value_type: inner, .. }, Some("value")) => inner,
            _ => return Err(Error::analysis(format_args!("`{}` is no struct", path.join(".")))),
        };
        rest = &rest[1..];
    }
}

fn position_of(fields: &[StructField], name: &str) -> Result<usize> {
    let unknown =
        || unknown_name("column", name, &Vec::from_iter(fields.iter().map(|field| &field.name)));
    schema::position(fields, name).ok_or_else(unknown)
}
