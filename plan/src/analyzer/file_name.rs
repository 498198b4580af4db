//! `input_file_name()`, for which a scan's hidden column is passed up through the steps above it.

use std::sync::Arc;

use firesteel_core::{DataType, Error, Result};

use super::scope::{Entry, Scope, Visibility};
use super::{Analyzer, Rows, try_map};
use crate::{Attribute, Expr, Join, JoinKind, Named, Plan, Project, Scan, Union};

/// The metadata column of a table of files.
const SCAN_COLUMN: &str = "_file_name";
/// The hidden column that a step which calls the function is given.
const CALL_COLUMN: &str = "input_file_name()";

impl Analyzer<'_> {
    /// Adds `step`. If it turns out to call `input_file_name()`, it is given that column.
    pub(super) fn offering_file_name(
        self,
        rows: Rows,
        step: impl Fn(Rows) -> Result<Rows>,
    ) -> Result<Rows> {
        let result = step(rows.clone());
        if !self.work.wants_file_name.take() {
            return result;
        }
        self.work.needs_file_name_of_stack.set(self.work.has_stack.get());
        let (plan, column) = pass_up(&rows.plan)?;
        let attribute = Attribute::new(CALL_COLUMN, DataType::String);
        let hidden = Entry { visibility: Visibility::Metadata, ..attribute.clone().into() };
        let own = rows.scope.entries().iter().cloned().map(super::rows::passed_on);
        let result = step(Rows::new(plan).project(own.chain([(Expr::from(&column), hidden)])));
        self.work.wants_file_name.set(false);
        let rows = result?;
        let scope = rows.scope.clone();
        Ok(rows.keep(scope.entries().iter().filter(|it| it.attribute != attribute).cloned()))
    }

    /// The column that the function stands for in `scope`.
    pub(super) fn file_name(self, scope: &Scope) -> Result<&Attribute> {
        let is_offered = |entry: &&Entry| {
            entry.visibility == Visibility::Metadata && *entry.attribute.name == *CALL_COLUMN
        };
        let entry = scope.entries().iter().rfind(is_offered).ok_or_else(|| {
            self.work.wants_file_name.set(true);
            unavailable("in this clause")
        })?;
        Ok(&entry.attribute)
    }
}

/// The plan with a column for the file of each row, and that column.
#[recursive::recursive]
fn pass_up(plan: &Plan) -> Result<(Plan, Attribute)> {
    if !reads_files(plan) {
        return Err(Error::analysis(
            "input_file_name() needs rows that are read from files, and not computed or cached ones",
        ));
    }
    let mut plan = plan.clone();
    let input = match &mut plan {
        Plan::Scan(scan) => {
            let column = scan_column(scan).ok_or_else(|| Error::internal("no file column"))?;
            return Ok((plan, column));
        }
        Plan::Union(union) => return pass_up_union(union),
        Plan::Join(join) => side_of_files(join)?,
        Plan::Aggregate(_) | Plan::Expand(_) => {
            return Err(unavailable("after an aggregate or DISTINCT"));
        }
        Plan::Map(_) | Plan::Colocate(_) => return Err(unavailable("after a closure")),
        other => other.inputs_mut().remove(0),
    };
    let (wider, column) = pass_up(input)?;
    *input = Arc::new(wider);
    match &mut plan {
        Plan::Project(project) if project.columns.iter().all(|it| it.output != column) => {
            project.columns.push(Named::from(&column));
        }
        Plan::Generate(generate) if !generate.kept.contains(&column) => {
            generate.kept.push(column.clone());
        }
        _ => {}
    }
    Ok((plan, column))
}

fn pass_up_union(union: &Union) -> Result<(Plan, Attribute)> {
    // A union matches columns by position, so each input has the file last.
    let inputs = try_map(&union.inputs, |input| {
        let (wider, column) = pass_up(input)?;
        let file = Named::new(SCAN_COLUMN, Expr::from(&column));
        let columns = input.output().iter().map(Named::from).chain([file]).collect();
        Ok(Arc::new(Plan::Project(Project { input: Arc::new(wider), columns })))
    })?;
    let column = Attribute::new(SCAN_COLUMN, DataType::String);
    let output = union.output.iter().chain([&column]).cloned().collect();
    Ok((Plan::Union(Union { inputs, output }), column))
}

/// The one input of a join whose files its rows come from.
fn side_of_files(Join { left, right, kind, .. }: &mut Join) -> Result<&mut Arc<Plan>> {
    match kind {
        JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_) => Ok(left),
        JoinKind::RightSemi | JoinKind::RightAnti => Ok(right),
        _ if !reads_files(right) => Ok(left),
        _ if !reads_files(left) => Ok(right),
        _ => Err(unavailable("after a join of two tables of files")),
    }
}

fn reads_files(plan: &Plan) -> bool {
    plan.walk().any(|step| matches!(step, Plan::Scan(scan) if scan_column(scan).is_some()))
}

/// Until it is optimized a scan has all its table's columns, with the metadata last.
fn scan_column(scan: &Scan) -> Option<Attribute> {
    let metadata = scan.table.metadata_columns();
    let first = scan.columns.len().checked_sub(metadata.len())?;
    Some(scan.columns[first + metadata.position(SCAN_COLUMN)?].output.clone())
}

fn unavailable(place: &str) -> Error {
    Error::analysis(format_args!(
        "input_file_name() cannot be used {place}; select it as a column before that"
    ))
}
