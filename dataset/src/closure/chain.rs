//! Type-erased closure steps, and operator fusion between neighbouring ones.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

use firesteel_core::serialization::{Packed, code};
use firesteel_core::{Result, Schema};
use firesteel_encoders::{Encoder, Layout, schema_of};
use firesteel_plan::unresolved::RelationKind;
use firesteel_plan::{Closures, Mapper};
use serde::{Deserialize, Serialize};

use super::decoder::Feed;
use super::{Erased, Operation, Site};
use crate::Dataset;

/// A type-erased [`Operation`].
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ClosureStep {
    erased: Erased<dyn Code>,
    /// Only fusing needs them, which a worker does not do. A step without them is never fused.
    #[serde(skip)]
    types: Option<Types>,
    owns: bool,
    columns: Columns,
}

/// The Rust types that a step takes and gives.
#[derive(Clone, Copy)]
struct Types {
    takes: TypeId,
    gives: TypeId,
    /// The layout of its output type in the given columns.
    layout: fn(&Schema) -> Result<Layout>,
}

/// What a step emits, and so what its columns are.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Columns {
    /// A subset of its input rows, unchanged.
    Subset,
    /// New values of a type with these columns, which may follow from the input's.
    Owned(#[serde(with = "code")] fn(&Schema) -> Result<Schema>),
    /// Borrowed forms of such values, which only a column can take.
    Borrowed(#[serde(with = "code")] fn(&Schema) -> Result<Schema>),
    /// Rows that get their names and exact types by being encoded with this schema.
    Given(Schema),
}

impl Columns {
    pub fn of<U: Encoder>() -> Self {
        Self::Owned(|_| schema_of::<U>())
    }

    pub fn borrowed<U: Encoder>() -> Self {
        Self::Borrowed(|_| schema_of::<U>())
    }
}

/// The columns of pairs of a key and a row of `input`.
pub(crate) fn keyed_schema<K: Encoder, T: Encoder>(input: &Schema) -> Result<Schema> {
    Ok(Layout::tuple(vec![K::layout()?, T::layout_for(input)?])?.schema())
}

/// The monomorphized part of a step.
pub(super) trait Code: Any + Send + Sync {
    /// Starts a worker that decodes batches with the columns of `input`.
    fn start_first(
        self: Arc<Self>,
        site: &Site,
        input: &Schema,
        feed: Feed,
        next: Next<'_>,
    ) -> Result<Box<dyn Mapper>>;

    /// Starts a worker that takes Rust values. It is a `Box<dyn Stage<_>>`.
    fn start_fused(self: Arc<Self>, site: &Site, next: Next<'_>) -> Result<Box<dyn Any>>;
}

/// Where a worker is to send its rows.
pub(super) enum Next<'a> {
    Columns { schema: &'a Schema, batch_rows: usize },
    Stage(Box<dyn Any>),
}

impl ClosureStep {
    #[track_caller]
    pub fn new<O: Operation>(name: &'static str, operation: O, columns: Columns) -> Self {
        let erased = Erased::<dyn Code>::new(Site::new(name), move || Arc::new(operation));
        Self::of::<O>(erased, columns)
    }

    /// A step whose operation starts from `seed`, which `make` must not capture.
    #[track_caller]
    pub fn seeded<O: Operation, Z: Encoder>(
        name: &'static str,
        seed: Z,
        make: impl FnOnce(Z) -> O,
        columns: Columns,
    ) -> Self {
        let make = move |seed| Arc::new(make(seed)) as Arc<dyn Code>;
        Self::of::<O>(Erased::seeded(Site::new(name), seed, make), columns)
    }

    fn of<O: Operation>(erased: Erased<dyn Code>, columns: Columns) -> Self {
        let (takes, gives) = (TypeId::of::<O::In>(), TypeId::of::<O::Out>());
        let types = Some(Types { takes, gives, layout: O::Out::layout_for });
        Self { erased, types, owns: O::OWNS, columns }
    }

    /// The same step, which always gets its rows from columns.
    pub fn unfused(self) -> Self {
        Self { types: None, ..self }
    }

    /// The operation that it was made with.
    pub fn operation<O: Operation>(&self) -> &O {
        (&*self.erased.code as &dyn Any).downcast_ref().expect("the caller made this step")
    }

    /// The dataset that this step makes of `input`.
    #[track_caller]
    pub fn after<T, U>(self, input: &Dataset<T>) -> Dataset<U> {
        input.then_with(move |rows, schema, _| Ok(RelationKind::Map(rows, self.alone(schema)?)))
    }

    fn alone(&self, input: &Schema) -> Result<Arc<dyn Closures>> {
        let output = match &self.columns {
            Columns::Subset => input.clone(),
            Columns::Owned(schema) | Columns::Borrowed(schema) => schema(input)?,
            Columns::Given(schema) => schema.clone(),
        };
        Ok(Arc::new(Chain { input: input.clone(), steps: vec![self.clone()], output }))
    }

    fn is_filter(&self) -> bool {
        matches!(self.columns, Columns::Subset)
    }
}

/// One step or more, with no columns between them.
#[derive(Serialize, Deserialize)]
struct Chain {
    input: Schema,
    steps: Vec<ClosureStep>,
    output: Schema,
}

/// How many steps fuse at most. Each calls the next, so each adds stack frames.
const MOST_STEPS: usize = 32;

impl Closures for Chain {
    fn schema(&self) -> &Schema {
        &self.output
    }

    fn fuse(&self, next: &dyn Closures) -> Option<Arc<dyn Closures>> {
        let next: &Self = (next as &dyn Any).downcast_ref()?;
        let (last, first) = (self.steps.last()?, next.steps.first()?);
        let steps = [&self.steps[..], &next.steps].concat();
        // A `Row` carries its names, so it must be made anew if they change on the way.
        let gives_values = matches!(last.columns, Columns::Subset | Columns::Owned(_))
            && self.output == next.input;
        let (Types { gives, layout, .. }, Types { takes, .. }) = (last.types?, first.types?);
        if gives != takes || !gives_values || steps.len() > MOST_STEPS {
            return None;
        }
        // A skipped field is reset on its way through columns, so such values must go that way.
        if layout(&self.output).ok()?.is_lossy() {
            return None;
        }
        Some(Arc::new(Self { input: self.input.clone(), steps, output: next.output.clone() }))
    }

    fn start(&self, batch_rows: usize) -> Result<Box<dyn Mapper>> {
        let mut next = Next::Columns { schema: &self.output, batch_rows };
        for Erased { code, site, .. } in self.steps[1..].iter().rev().map(|step| &step.erased) {
            next = Next::Stage(code.clone().start_fused(site, next)?);
        }
        let Erased { code, site, .. } = &self.steps[0].erased;
        let after_filters = self.steps.iter().find(|step| !step.is_filter());
        let can_lend = self.steps[0].is_filter() && after_filters.is_some_and(|step| !step.owns);
        let feed = if can_lend { Feed::SelectedOrBorrowed } else { Feed::Selected };
        code.clone().start_first(site, &self.input, feed, next)
    }

    fn pack(&self) -> Result<Packed<dyn Closures>> {
        Packed::<dyn Closures>::new(self, |chain| Ok(Arc::new(chain)))
    }
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<_> = self.steps.iter().map(|step| &*step.erased.site.name).collect();
        let is_mask = self.steps.iter().all(ClosureStep::is_filter);
        write!(f, "decode -> {} -> {}", steps.join(" -> "), if is_mask { "mask" } else { "encode" })
    }
}

impl fmt::Debug for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
