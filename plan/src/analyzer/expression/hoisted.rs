//! Aggregates, windows and generators are computed by steps of their own. The resolver sets each
//! aside here, and puts a column in its place.

use std::cell::RefCell;
use std::sync::Arc;

use ahash::AHashMap;
use firesteel_core::Origin;

use super::Generator;
use crate::{
    AggregateCall, Attribute, CallExpr, ColumnId, Expr, FrameBound, Named, SortKey, WindowCall,
};

/// What has been set aside from the expressions of one `SELECT`.
#[derive(Default)]
pub(in crate::analyzer) struct Hoisted(RefCell<Calls>);

#[derive(Default)]
pub(in crate::analyzer) struct Calls {
    pub aggregates: Vec<Named<AggregateCall>>,
    pub groupings: Vec<Named<GroupingCall>>,
    pub windows: Vec<Named<WindowUse>>,
    pub generators: Vec<Generator>,
    /// Where each of the input's columns is first used outside an aggregate.
    pub uses: AHashMap<ColumnId, Origin>,
    time_window: Option<Named<Arc<CallExpr>>>,
    /// The arguments of `session_window`, and its column.
    session_window: Option<Named<Vec<Expr>>>,
    aggregate_columns: AHashMap<AggregateCall, Attribute>,
    window_columns: AHashMap<WindowUse, Attribute>,
    stages: AHashMap<ColumnId, Stage>,
}

/// When a column that is not the input's comes to be. Each can be used from then on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::analyzer) enum Stage {
    Aggregate,
    /// An item of the select list, which other expressions know by its alias.
    Alias,
    Generator,
    Window,
}

/// A call of `grouping` or `grouping_id`, with a bit for each of its keys.
pub(in crate::analyzer) struct GroupingCall {
    /// None at all stands for every key.
    pub keys: Vec<Expr>,
    pub origin: Origin,
}

/// A call, and the window that it runs over.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::analyzer) struct WindowUse {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortKey>,
    pub call: WindowCall,
}

impl Hoisted {
    pub fn into_inner(self) -> Calls {
        self.0.into_inner()
    }

    pub fn has_aggregates(&self) -> bool {
        !self.0.borrow().aggregates.is_empty()
    }

    pub fn stage_of(&self, column: &Attribute) -> Option<Stage> {
        self.0.borrow().stages.get(&column.id).copied()
    }

    /// The latest stage that `expr` depends on. Without one, it needs just the input.
    pub fn latest_stage(&self, expr: &Expr) -> Option<Stage> {
        expr.columns().iter().filter_map(|column| self.stage_of(column)).max()
    }

    pub fn set_time_window(&self, value: Arc<CallExpr>, output: Attribute) {
        self.0.borrow_mut().time_window = Some(Named { value, output });
    }

    /// The column of the window of time, if it is that of `call`.
    pub(super) fn time_window(&self, call: &CallExpr) -> Option<Attribute> {
        let calls = self.0.borrow();
        let window = calls.time_window.as_ref().filter(|window| *window.value == *call);
        window.map(|window| window.output.clone())
    }

    pub fn set_session_window(&self, value: Vec<Expr>, output: Attribute) {
        self.0.borrow_mut().session_window = Some(Named { value, output });
    }

    /// The column of the session, if it is that of `arguments`.
    pub(super) fn session_window(&self, arguments: &[Expr]) -> Option<Attribute> {
        let calls = self.0.borrow();
        let session = calls.session_window.as_ref().filter(|session| session.value == arguments);
        session.map(|session| session.output.clone())
    }

    pub(super) fn add_aggregate(&self, call: AggregateCall) -> Expr {
        if let Some(earlier) = self.0.borrow().aggregate_columns.get(&call) {
            return earlier.into();
        }
        let output = Attribute::new(&*call.call.function.name, call.call.returns.clone());
        let mut calls = self.0.borrow_mut();
        calls.aggregate_columns.insert(call.clone(), output.clone());
        calls.aggregates.push(Named { value: call, output: output.clone() });
        calls.mark(&output, Stage::Aggregate)
    }

    pub(super) fn add_grouping(&self, value: GroupingCall, output: Attribute) -> Expr {
        let mut calls = self.0.borrow_mut();
        calls.groupings.push(Named { value, output: output.clone() });
        calls.mark(&output, Stage::Aggregate)
    }

    pub(super) fn add_window(&self, window: WindowUse) -> Expr {
        let mut calls = self.0.borrow_mut();
        if let Some(earlier) = calls.window_columns.get(&window) {
            return earlier.into();
        }
        let call = &window.call.call;
        let output = Attribute::new(&*call.function.name, call.returns.clone());
        calls.window_columns.insert(window.clone(), output.clone());
        calls.windows.push(Named { value: window, output: output.clone() });
        calls.mark(&output, Stage::Window)
    }

    pub(super) fn add_generator(&self, generator: Generator) -> Vec<Expr> {
        let mut calls = self.0.borrow_mut();
        let columns = generator.columns.iter().map(|c| calls.mark(c, Stage::Generator)).collect();
        calls.generators.push(generator);
        columns
    }

    /// The column of an item of the select list, for another expression to use.
    pub(super) fn use_alias(&self, item: &Named<Expr>) -> Expr {
        let stage = self.latest_stage(&item.value).map_or(Stage::Alias, |s| s.max(Stage::Alias));
        self.0.borrow_mut().mark(&item.output, stage)
    }

    pub(super) fn note_use(&self, column: &Attribute, origin: &Origin) {
        self.0.borrow_mut().uses.entry(column.id).or_insert_with(|| origin.clone());
    }
}

impl Calls {
    fn mark(&mut self, column: &Attribute, stage: Stage) -> Expr {
        self.stages.insert(column.id, stage);
        column.into()
    }
}

impl WindowUse {
    pub fn expressions(&mut self) -> impl Iterator<Item = &mut Expr> {
        let Self { partition_by, order_by, call } = self;
        let edges =
            [&mut call.frame.start, &mut call.frame.end].into_iter().flat_map(
                |bound| match bound {
                    FrameBound::Range { key, limit } => vec![key, limit],
                    _ => vec![],
                },
            );
        (partition_by.iter_mut().chain(order_by.iter_mut().map(|key| &mut key.expr)))
            .chain(&mut Arc::make_mut(&mut call.call).arguments)
            .chain(&mut call.filter)
            .chain(edges)
    }
}
