//! Arguments laid out in rows.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, new_null_array};
use arrow::compute::concat;
use firesteel_core::{Column, DataType, Field, Flow, Result, Value};

use crate::{Bound, Call, Generated, GeneratorKernel};

pub(super) fn bind(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(2..)?;
    let Some(&Value::Int32(height @ 1..)) = call.constant(0) else {
        return Err(call.mismatch(0, "a constant int above 0"));
    };
    let mut arguments = call.data_types();
    let (height, count) = (height as usize, arguments.len());
    let width = (count - 1).div_ceil(height);
    let mut fields = Vec::new();
    for column in 0..width {
        let cells = (1 + column..count).step_by(width);
        let mut typed = cells.clone().filter(|at| arguments[*at] != DataType::Null);
        let data_type = typed.next().map_or(DataType::Null, |at| arguments[at].clone());
        if let Some(mismatch) = typed.find(|at| arguments[*at] != data_type) {
            return Err(
                call.mismatch(mismatch, format_args!("{data_type}, like the rest of its column"))
            );
        }
        cells.for_each(|at| arguments[at] = data_type.clone());
        fields.push(Field::new(format!("col{column}"), data_type));
    }
    Ok(super::bind(arguments, fields.into_iter().collect(), Stack { height, width }))
}

struct Stack {
    height: usize,
    width: usize,
}

impl GeneratorKernel for Stack {
    fn generate(
        &self,
        arguments: &[Column],
        rows: usize,
        piece_rows: usize,
        emit: &mut super::Emit<'_>,
    ) -> Result<Flow> {
        let cells = |column: usize| arguments[1 + column..].iter().step_by(self.width);
        let columns = (0..self.width).map(|column| Stacked::of(cells(column), self.height));
        let (columns, total) = (columns.collect::<Result<Vec<_>>>()?, rows * self.height);
        for start in (0..total).step_by(piece_rows) {
            let places = start..total.min(start + piece_rows);
            let columns = columns.iter().map(|column| column.rows(places.clone()));
            let parents =
                || Vec::from_iter(places.clone().map(|at| (at / self.height) as u32)).into();
            let piece = Generated { columns: columns.collect::<Result<_>>()?, parents: &parents };
            if emit(piece)? == Flow::Enough {
                return Ok(Flow::Enough);
            }
        }
        Ok(Flow::More)
    }
}

/// The arguments that make one column.
struct Stacked {
    /// Their values one after another, and a null if some level has no argument.
    values: ArrayRef,
    /// For each level with an argument, where its values start, and how far apart those of
    /// neighbouring rows are.
    levels: Vec<(u32, u32)>,
    height: usize,
}

impl Stacked {
    fn of<'a>(cells: impl Iterator<Item = &'a Column>, height: usize) -> Result<Self> {
        let (mut arrays, mut levels, mut end) = (Vec::<&dyn Array>::new(), vec![], 0);
        for cell in cells {
            arrays.push(cell.values());
            levels.push((end, u32::from(matches!(cell, Column::Flat(_)))));
            end += cell.values().len() as u32;
        }
        let null = new_null_array(arrays[0].data_type(), usize::from(levels.len() < height));
        arrays.push(&null);
        Ok(Self { values: concat(&arrays)?, levels, height })
    }

    /// The rows at these places of the result. Constants, such as labels, stay in a dictionary.
    fn rows(&self, places: Range<usize>) -> Result<Column> {
        let (height, mut codes) = (self.height, vec![0; places.len()]);
        let null = (self.values.len().saturating_sub(1) as u32, 0);
        for (at, place) in places.take(height).enumerate() {
            let (start, step) = self.levels.get(place % height).copied().unwrap_or(null);
            let mut next = start + step * (place / height) as u32;
            for row in codes[at..].chunks_mut(height) {
                (row[0], next) = (next, next + step);
            }
        }
        let column = Column::Dictionary { codes: codes.into(), values: self.values.clone() };
        let is_constant = self.levels.iter().all(|(_, step)| *step == 0);
        if is_constant { Ok(column) } else { column.flatten().map(Column::Flat) }
    }
}
