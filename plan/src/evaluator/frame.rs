use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::BuildHasherDefault;

use ahash::AHasher;
use arrow::array::{ArrayRef, UInt32Array, new_empty_array};
use arrow::buffer::BooleanBuffer;
use firesteel_core::rows::bits;
use firesteel_core::{Batch, Column, Error, Result};
use firesteel_functions::{Kernel, LazyArguments};
use recursive::recursive;
use smallvec::SmallVec;

use super::amplification::predicted_bytes;
use super::dictionary::DictionaryMemo;
use super::pace::Pace;
use super::program::{Dependence, Node, NodeId, Operation, Program};
use super::states::States;
use crate::CallExpr;
use crate::expr::COSTLY_CALL;

/// What it costs to pick out a row and to put its result back, where a call on numbers costs 1.
const PICKING_COST: usize = 20;

/// Its hasher has fixed keys, since drawing random ones for each batch makes threads contend.
type ByNode<T> = HashMap<NodeId, T, BuildHasherDefault<AHasher>>;

/// Computes the nodes of a program for some rows, each at most once.
pub(super) struct Frame<'a> {
    program: &'a Program,
    memo: &'a DictionaryMemo,
    states: &'a States,
    pace: &'a Pace,
    rows: usize,
    source: Source<'a>,
    /// Parameters, and the shared nodes that have been computed.
    known: RefCell<ByNode<Column>>,
    /// The flat forms of those that are dictionaries.
    flattened: RefCell<ByNode<ArrayRef>>,
}

/// Where a frame's rows come from.
enum Source<'a> {
    Batch(&'a Batch),
    /// These rows of another frame. A column is gathered only when it is needed.
    Rows(&'a Frame<'a>, &'a UInt32Array),
    /// The values of a dictionary, which stand in for this node.
    Dictionary(NodeId, &'a ArrayRef),
}

impl<'a> Frame<'a> {
    pub fn of_batch(
        program: &'a Program,
        memo: &'a DictionaryMemo,
        states: &'a States,
        pace: &'a Pace,
        batch: &'a Batch,
    ) -> Self {
        let (known, flattened) = Default::default();
        Self {
            program,
            memo,
            states,
            pace,
            rows: batch.rows(),
            source: Source::Batch(batch),
            known,
            flattened,
        }
    }

    /// A frame for some of this one's rows.
    fn at(&'a self, rows: &'a UInt32Array) -> Self {
        self.child(rows.len(), Source::Rows(self, rows))
    }

    fn child(&self, rows: usize, source: Source<'a>) -> Self {
        let (known, flattened) = Default::default();
        Self {
            program: self.program,
            memo: self.memo,
            states: self.states,
            pace: self.pace,
            rows,
            source,
            known,
            flattened,
        }
    }

    /// The column of `node`, in any form.
    #[recursive]
    pub fn column(&self, node: NodeId) -> Result<Column> {
        let column = match (&self.program[node].operation, self.recall(node)?) {
            (_, Some(column)) => column,
            (Operation::Constant(value), _) => {
                return Ok(Column::Constant { value: value.clone(), rows: self.rows });
            }
            (Operation::Call(call, arguments), _) => match self.through_dictionary(node)? {
                Some(column) => column,
                None => {
                    let made = self.call(node, call, arguments);
                    made.inspect(|made| self.pace.note(made)).map_err(|it| it.at(&call.origin))?
                }
            },
            _ => return Err(Error::internal("a lambda stands where a value must")),
        };
        let is_input = matches!(self.program[node].operation, Operation::Input(_));
        if self.program[node].is_shared && !is_input {
            self.known.borrow_mut().insert(node, column.clone());
        }
        Ok(column)
    }

    /// The column of `node`, such that only `rows` can fail, unless there are none. It has a value
    /// for each of them, or else for every row.
    pub fn column_among(&self, node: NodeId, rows: &BooleanBuffer) -> Result<Option<Column>> {
        let count = match rows.count_set_bits() {
            0 => return Ok(None),
            count if count == self.rows => return self.column(node).map(Some),
            count => count,
        };
        // A failure may be that of a row that is not wanted.
        if self.is_cheaper_whole(node, count)
            && let Ok(column) = self.column(node)
        {
            return Ok(Some(column));
        }
        let mut picked = Vec::with_capacity(count);
        picked.extend(rows.set_indices_u32());
        self.at(&picked.into()).column(node).map(Some)
    }

    /// Whether to compute `node` for every row rather than to pick out `count` of them.
    fn is_cheaper_whole(&self, node: NodeId, count: usize) -> bool {
        let Node { cost, is_harmless, .. } = self.program[node];
        let cost = match cost {
            COSTLY_CALL.. if !is_harmless => return false,
            _ if self.is_looked_up(node) => 1,
            cost => cost.min(COSTLY_CALL),
        };
        cost * self.rows <= (cost + PICKING_COST) * count
    }

    /// Whether `node` depends on just a dictionary that is small or has been computed.
    fn is_looked_up(&self, node: NodeId) -> bool {
        let (Source::Batch(batch), Dependence::Column(input)) =
            (&self.source, self.program[node].dependence)
        else {
            return false;
        };
        let Operation::Input(at) = self.program[input].operation else { return false };
        matches!(&batch.columns()[at], Column::Dictionary { values, .. }
            if values.len() <= self.rows || self.memo.has(node, values))
    }

    /// The column of `node`, if this frame or one that it selects from has it already.
    #[recursive]
    fn recall(&self, node: NodeId) -> Result<Option<Column>> {
        if let Some(column) = self.known.borrow().get(&node) {
            return Ok(Some(column.clone()));
        }
        Ok(match (&self.source, &self.program[node].operation) {
            (Source::Batch(batch), Operation::Input(at)) => Some(batch.columns()[*at].clone()),
            (Source::Dictionary(of, values), _) if *of == node => {
                Some(Column::Flat((*values).clone()))
            }
            (Source::Rows(parent, rows), _) => {
                let Some(column) = parent.recall(node)? else { return Ok(None) };
                let column = column.take(rows)?;
                self.known.borrow_mut().insert(node, column.clone());
                Some(column)
            }
            _ => None,
        })
    }

    /// Computes `node` on a dictionary in the place of the rows, where that works and pays.
    fn through_dictionary(&self, node: NodeId) -> Result<Option<Column>> {
        let Dependence::Column(input) = self.program[node].dependence else { return Ok(None) };
        let Some(Column::Dictionary { codes, values }) = self.recall(input)? else {
            return Ok(None);
        };
        let compute = |values: &ArrayRef| {
            let results =
                self.child(values.len(), Source::Dictionary(input, values)).column(node)?;
            // A call may have caught a refusal, and then its results are wrong. The memo notes the
            // dictionary as failed, so the slices that follow are computed by row.
            self.pace.admit(|| None)?;
            results.flatten()
        };
        Ok(self.memo.apply(node, self.program[node].is_strict, codes, &values, &compute))
    }

    fn call(&self, node: NodeId, call: &CallExpr, arguments: &[NodeId]) -> Result<Column> {
        match &call.kernel {
            // Without rows, not even a failing constant may fail.
            _ if self.rows == 0 => Ok(Column::Flat(new_empty_array(&call.returns.to_arrow()))),
            Kernel::Scalar(kernel) => {
                let run = |columns: &[Column], rows| {
                    self.pace.admit(|| predicted_bytes(call, columns).filter(|_| rows > 1))?;
                    kernel(columns, rows)
                };
                self.call_scalar(&run, call.traits.volatile, arguments)
            }
            Kernel::Stateful(kernel) => {
                let run =
                    |columns: &[Column], rows| self.states.run(node, &**kernel, columns, rows);
                self.call_scalar(&run, true, arguments)
            }
            Kernel::Lazy(kernel) => kernel.evaluate(&mut Arguments { frame: self, arguments }),
            _ => Err(Error::internal(format_args!("`{call}` is not a scalar call"))),
        }
    }

    fn call_scalar(
        &self,
        kernel: &dyn Fn(&[Column], usize) -> Result<Column>,
        is_volatile: bool,
        arguments: &[NodeId],
    ) -> Result<Column> {
        let mut columns = SmallVec::<[Column; 3]>::new();
        for &argument in arguments {
            columns.push(self.flat_or_constant(argument)?);
        }
        if is_volatile || columns.iter().any(|column| matches!(column, Column::Flat(_))) {
            return kernel(&columns, self.rows);
        }
        let row: SmallVec<[Column; 3]> = columns.iter().map(|column| column.slice(0, 1)).collect();
        Ok(Column::Constant { value: kernel(&row, 1)?.flatten()?, rows: self.rows })
    }

    fn flat_or_constant(&self, node: NodeId) -> Result<Column> {
        if let Some(array) = self.flattened.borrow().get(&node) {
            return Ok(Column::Flat(array.clone()));
        }
        let column = self.column(node)?;
        let Column::Dictionary { .. } = column else { return Ok(column) };
        let array = bits::flatten(&column)?;
        if self.program[node].is_shared {
            self.flattened.borrow_mut().insert(node, array.clone());
        }
        Ok(Column::Flat(array))
    }
}

/// The arguments of one call of a lazy kernel.
struct Arguments<'a> {
    frame: &'a Frame<'a>,
    arguments: &'a [NodeId],
}

impl LazyArguments for Arguments<'_> {
    fn rows(&self) -> usize {
        self.frame.rows
    }

    fn count(&self) -> usize {
        self.arguments.len()
    }

    fn parameters(&self, index: usize) -> usize {
        match &self.frame.program[self.arguments[index]].operation {
            Operation::Lambda { parameters, .. } => parameters.len(),
            _ => 0,
        }
    }

    fn sees_rows(&self, index: usize) -> bool {
        let program = self.frame.program;
        let Operation::Lambda { parameters, body } = &program[self.arguments[index]].operation
        else {
            return true;
        };
        !matches!(program[*body].dependence, Dependence::Column(only) if parameters.contains(&only))
    }

    fn all(&mut self, index: usize) -> Result<Column> {
        self.frame.column(self.arguments[index])
    }

    fn at(&mut self, index: usize, rows: &UInt32Array) -> Result<Column> {
        self.frame.at(rows).column(self.arguments[index])
    }

    fn among(&mut self, index: usize, rows: &BooleanBuffer) -> Result<Option<Column>> {
        self.frame.column_among(self.arguments[index], rows)
    }

    fn apply(&mut self, index: usize, rows: &UInt32Array, values: &[Column]) -> Result<Column> {
        let lambda = &self.frame.program[self.arguments[index]].operation;
        let Operation::Lambda { parameters, body } = lambda else {
            // A plain expression is a lambda that uses no parameter.
            return self.at(index, rows);
        };
        let frame = self.frame.at(rows);
        frame.known.borrow_mut().extend(parameters.iter().copied().zip(values.iter().cloned()));
        frame.column(*body)
    }
}
