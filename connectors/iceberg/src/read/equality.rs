//! Equality deletes, as anti joins. So they spill and run on a cluster as any join does.
//!
//! A row is deleted by a row with the same key in a later file, of its own partition or of an
//! unpartitioned spec. Nulls are equal.

use std::fmt;
use std::sync::Arc;

use firesteel_core::{DataType, Error, Origin, Result};
use firesteel_plan::table::{Table, TableScan};
use firesteel_plan::unresolved::{
    Expression, ExpressionBuilder, ExpressionKind, JoinCondition, Relation, RelationKind,
};
use firesteel_plan::{JoinKind, Scan};

use super::SnapshotFiles;
use super::files::{Columns, PARTITION_ID, SEQUENCE_ID};
use super::scan::DataTable;
use crate::corrupt;
use crate::types::{Field, Schema, Type, path_to};

const BUILD: ExpressionBuilder<'_> = ExpressionBuilder(&Origin::Unknown);

/// A snapshot that is read as a query.
#[derive(Debug)]
pub(super) struct LiveRows {
    description: String,
    schema: firesteel_core::Schema,
    query: Relation,
}

pub(super) fn without_deleted_rows(
    snapshot: &Arc<SnapshotFiles>,
    schema: &Schema,
) -> Result<LiveRows> {
    let step = |kind| Relation::new(kind, Origin::Unknown);
    let numbers = [(SEQUENCE_ID, "_sequence_number"), (PARTITION_ID, "_partition")]
        .map(|(id, name)| Field::new(id, name, true, Type::Plain(DataType::Int64)));
    let (mut fields, mut joins) = ([&schema.fields[..], &numbers].concat(), Vec::new());
    for (key, files) in &snapshot.deletes.equality {
        let mut deleted = numbers.to_vec();
        for &id in &key.field_ids {
            // A key still counts after its column has been dropped.
            let path = path_to(&fields, id).or_else(|| snapshot.metadata.path_in_any_schema(id));
            let column = path.and_then(|path| narrowed(&path));
            let column = column.ok_or_else(|| corrupt(format_args!("no schema has field {id}")))?;
            if path_to(&fields, id).is_none() {
                fields.push(Field { name: format!("_dropped_{id}"), ..column.clone() });
            }
            add_column(&mut deleted, column);
        }
        joins.push((key, Columns::new(snapshot, deleted)?, files));
    }

    let data = step(RelationKind::Table(Arc::new(DataTable::new(snapshot, fields.clone())?)));
    let mut rows = step(numbered(data, "data", &fields));
    for (key, columns, files) in joins {
        let compare = |operator: &str, id: i32| {
            BUILD.call(
                operator,
                [&field("data", &fields, id), &field("deletes", &columns.fields, id)],
            )
        };
        let keys = key.field_ids.iter().map(|&id| compare("<=>", id));
        let keys = keys.chain((!key.is_global).then(|| compare("=", PARTITION_ID)));
        let condition =
            keys.fold(compare("<", SEQUENCE_ID), |all, it| BUILD.call("and", [&all, &it]));
        let deletes = step(RelationKind::Table(Arc::new(columns.in_files(files.clone()))));
        let deletes = step(numbered(deletes, "deletes", &columns.fields));
        rows =
            step(RelationKind::Join(rows, deletes, JoinKind::Anti, JoinCondition::On(condition)));
    }
    let named = |it: &Field| {
        BUILD.node(ExpressionKind::Alias(
            field("data", &fields, it.id),
            vec![it.name.as_str().into()],
        ))
    };
    Ok(LiveRows {
        description: snapshot.description.clone(),
        schema: schema.fields.iter().map(Field::to_engine).collect(),
        query: step(RelationKind::Project(rows, schema.fields.iter().map(named).collect())),
    })
}

/// The column at the start of `path`, with only the members that are on it.
fn narrowed(path: &[(usize, &Field)]) -> Option<Field> {
    let fields = path.iter().rev().map(|(_, field)| (*field).clone());
    fields.reduce(|inner, outer| Field { kind: Type::Struct(vec![inner]), ..outer })
}

/// Adds a narrowed column, or its members if some of its others are there.
fn add_column(fields: &mut Vec<Field>, new: Field) {
    let Some(known) = fields.iter_mut().find(|field| field.id == new.id) else {
        return fields.push(new);
    };
    if let (Type::Struct(members), Type::Struct(added)) = (&mut known.kind, new.kind) {
        added.into_iter().for_each(|member| add_column(members, member));
    }
}

/// `rows` as the table `name`, with its columns named by position, since theirs may collide.
fn numbered(rows: Relation, name: &str, fields: &[Field]) -> RelationKind {
    RelationKind::Alias(
        rows,
        name.into(),
        (0..fields.len()).map(|at| format!("c{at}").into()).collect(),
    )
}

/// The field `id` of such a table.
fn field(table: &str, fields: &[Field], id: i32) -> Expression {
    let mut path = path_to(fields, id).into_iter().flatten().map(|(at, _)| at);
    let column = format!("c{}", path.next().unwrap_or(fields.len()));
    path.fold(BUILD.node(ExpressionKind::Column(vec![table.into(), column.into()])), |outer, at| {
        BUILD.call("get_field", [&outer, &BUILD.literal(at as i32, DataType::Int32)])
    })
}

impl Table for LiveRows {
    fn schema(&self) -> Result<firesteel_core::Schema> {
        Ok(self.schema.clone())
    }

    fn query(&self) -> Option<Relation> {
        Some(self.query.clone())
    }

    fn scan(&self, _scan: &Scan) -> Result<Arc<dyn TableScan>> {
        Err(Error::internal("a snapshot with equality deletes is read by its query"))
    }

    fn locations(&self) -> Vec<String> {
        Vec::new()
    }
}

impl fmt::Display for LiveRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}
