use std::ops::Index;
use std::sync::Arc;

use ahash::AHashMap;
use arrow::array::ArrayRef;
use firesteel_core::simd;
use firesteel_core::{DataType, Error, Result};
use firesteel_functions::Function;
use recursive::recursive;

use super::pace::Pace;
use crate::{Attribute, CallExpr, ColumnId, Expr, Literal};

/// A position in a [`Program`].
pub(super) type NodeId = usize;

/// Expressions as a graph in which each distinct subexpression stands once.
#[derive(Default)]
pub(super) struct Program {
    nodes: Vec<Node>,
}

pub(super) struct Node {
    pub operation: Operation,
    pub dependence: Dependence,
    /// Whether several others need it, so that its column is worth keeping.
    pub is_shared: bool,
    /// As [`Expr::is_harmless`].
    pub is_harmless: bool,
    /// As [`Expr::cost`]. That of a volatile call is the greatest.
    pub cost: usize,
    /// Whether it is null wherever the one column that it depends on is.
    pub is_strict: bool,
}

pub(super) enum Operation {
    /// The batch's column at this position.
    Input(usize),
    /// A lambda's parameter, which the frame is given.
    Parameter,
    Constant(ArrayRef),
    Call(Arc<CallExpr>, Vec<NodeId>),
    Lambda {
        parameters: Vec<NodeId>,
        body: NodeId,
    },
}

/// What decides the value of a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dependence {
    Nothing,
    /// This input or parameter alone.
    Column(NodeId),
    More,
}

/// What makes two nodes equal.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    Column(ColumnId),
    Constant(&'a Literal),
    Call(*const Function, &'a DataType, Vec<NodeId>),
}

struct Compiler<'a> {
    program: Program,
    positions: AHashMap<ColumnId, usize>,
    known: AHashMap<Identity<'a>, NodeId>,
}

impl Program {
    /// Gives the program, and the node of each expression.
    pub fn compile(exprs: &[Expr], input: &[Attribute]) -> Result<(Self, Vec<NodeId>)> {
        simd::check_choice()?;
        let positions = input.iter().enumerate().map(|(at, column)| (column.id, at)).collect();
        let mut compiler = Compiler { program: Self::default(), positions, known: AHashMap::new() };
        let results = exprs.iter().map(|expr| compiler.compile(expr)).collect::<Result<_>>()?;
        Ok((compiler.program, results))
    }

    /// The pace at which to compute `results`.
    pub fn pace(&self, results: &[NodeId]) -> Pace {
        let varies = self.nodes.iter().any(|node| match &node.operation {
            Operation::Call(call, _) => call.returns.is_variable_width(),
            _ => false,
        });
        let is_repeatable = self.nodes.iter().all(|node| match &node.operation {
            Operation::Call(call, _) => !call.traits.volatile && call.is(&call.function.name),
            _ => true,
        });
        Pace::new(varies, is_repeatable, results.iter().filter(|&&node| self.is_call(node)).count())
    }

    pub fn is_call(&self, node: NodeId) -> bool {
        matches!(self[node].operation, Operation::Call(..))
    }

    fn add(&mut self, operation: Operation) -> NodeId {
        let id = self.nodes.len();
        let (dependence, is_harmless, is_strict) = match &operation {
            Operation::Input(_) | Operation::Parameter => (Dependence::Column(id), true, true),
            Operation::Constant(_) => (Dependence::Nothing, true, false),
            Operation::Lambda { body, .. } => (Dependence::More, self[*body].is_harmless, false),
            Operation::Call(call, _) if call.traits.volatile => (Dependence::More, false, false),
            Operation::Call(call, arguments) => {
                let arguments = || arguments.iter().map(|&argument| &self[argument]);
                (
                    arguments().map(|node| node.dependence).fold(Dependence::Nothing, combine),
                    call.traits.infallible && arguments().all(|node| node.is_harmless),
                    call.traits.strict && arguments().any(|node| node.is_strict),
                )
            }
        };
        let (cost, is_shared) = (self.cost(&operation), false);
        self.nodes.push(Node { operation, dependence, is_shared, is_harmless, cost, is_strict });
        id
    }

    fn cost(&self, operation: &Operation) -> usize {
        match operation {
            Operation::Call(call, _) if call.traits.volatile => usize::MAX,
            Operation::Call(call, arguments) => {
                // Even of strings, equality is mostly a comparison of two numbers.
                let is_equality =
                    (call.is("=") || call.is("!=")) && !call.arguments[0].data_type().is_nested();
                let own = if is_equality { 1 } else { call.cost() };
                arguments.iter().fold(own, |sum, &node| sum.saturating_add(self[node].cost))
            }
            Operation::Lambda { body, .. } => self[*body].cost,
            Operation::Input(_) | Operation::Parameter | Operation::Constant(_) => 0,
        }
    }
}

impl Index<NodeId> for Program {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node]
    }
}

impl<'a> Compiler<'a> {
    #[recursive]
    fn compile(&mut self, expr: &'a Expr) -> Result<NodeId> {
        match expr {
            Expr::Column(column) => {
                let position = self.positions.get(&column.id).copied();
                let missing = || Error::internal(format_args!("no input has `{}`", column.name));
                self.intern(Identity::Column(column.id), || {
                    position.map(Operation::Input).ok_or_else(missing)
                })
            }
            Expr::Literal(literal) => self.intern(Identity::Constant(literal), || {
                literal.value.to_array(&literal.data_type).map(Operation::Constant)
            }),
            Expr::Call(call) => {
                let arguments = call.arguments.iter().map(|argument| self.compile(argument));
                let arguments: Vec<_> = arguments.collect::<Result<_>>()?;
                let operation = Operation::Call(call.clone(), arguments.clone());
                if call.traits.volatile {
                    return Ok(self.program.add(operation));
                }
                let identity =
                    Identity::Call(Arc::as_ptr(&call.function), &call.returns, arguments);
                self.intern(identity, || Ok(operation))
            }
            Expr::Lambda(lambda) => {
                let parameters = lambda.parameters.iter().map(|parameter| {
                    self.intern(Identity::Column(parameter.id), || Ok(Operation::Parameter))
                });
                let parameters = parameters.collect::<Result<_>>()?;
                let body = self.compile(&lambda.body)?;
                Ok(self.program.add(Operation::Lambda { parameters, body }))
            }
            Expr::Subquery(subquery) => {
                Err(Error::unsupported("a subquery in this place").at(&subquery.origin))
            }
        }
    }

    fn intern(
        &mut self,
        identity: Identity<'a>,
        operation: impl FnOnce() -> Result<Operation>,
    ) -> Result<NodeId> {
        if let Some(&node) = self.known.get(&identity) {
            self.program.nodes[node].is_shared = true;
            return Ok(node);
        }
        let node = self.program.add(operation()?);
        self.known.insert(identity, node);
        Ok(node)
    }
}

fn combine(a: Dependence, b: Dependence) -> Dependence {
    match (a, b) {
        (Dependence::Nothing, other) | (other, Dependence::Nothing) => other,
        _ if a == b => a,
        _ => Dependence::More,
    }
}
