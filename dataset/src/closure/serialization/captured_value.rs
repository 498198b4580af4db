//! A value that a closure captures, serialized for a worker or for the way back.

use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;

use firesteel_core::serialization::array::Array;
use firesteel_core::serialization::{Pack, Packable, Packed};
use firesteel_core::{DataType, Error, Result};
use firesteel_encoders::{Encoder, decode_column};
use serde::{Deserialize, Serialize};

use crate::precision::encode_value;

/// A value, encoded as a column of one row.
#[derive(Serialize, Deserialize)]
pub(crate) struct CapturedValue {
    column: Array,
    data_type: DataType,
    /// The column holds just their positions.
    handles: Handles,
}

/// Something that a value only refers to, such as an accumulator.
pub(crate) trait Handle: Any + Send + Sync {
    fn pack(self: Arc<Self>) -> Result<Packed<dyn Handle>>;

    /// The handle as a worker would deserialize it, if that differs.
    fn copy(&self) -> Option<Arc<dyn Handle>> {
        None
    }
}

impl Pack for dyn Handle {
    fn pack(this: &Arc<Self>) -> Result<Packed<Self>> {
        Handle::pack(this.clone())
    }
}

type Handles = Vec<Packable<dyn Handle>>;

thread_local! {
    /// Those of the value that is being encoded or decoded. An encoder is given no other state.
    static HANDLES: RefCell<Option<Handles>> = const { RefCell::new(None) };
}

impl CapturedValue {
    pub fn of<V: Encoder>(value: &V) -> Result<Self> {
        let (encoded, handles) = with_handles(Vec::new(), || encode_value(value));
        let (column, layout) = encoded?;
        Ok(Self { column: Array(column), data_type: layout.data_type().clone(), handles })
    }

    pub fn open<V: Encoder>(&self) -> Result<V> {
        let decode = || decode_column(&self.column.0, &V::layout_in(&self.data_type)?, "value");
        let (values, _) = with_handles(self.handles.clone(), decode);
        values?.pop().ok_or_else(|| Error::internal("a value is lost"))
    }

    /// `value` as a worker would get it, if that differs, so that a skipped field is reset in this
    /// process too. A value that cannot be sent is an error only on a cluster.
    pub fn copy<V: Encoder>(value: &V) -> Option<V> {
        V::layout().ok().filter(|layout| layout.is_lossy())?;
        let mut encoded = Self::of(value).ok()?;
        for Packable(handle) in &mut encoded.handles {
            *handle = handle.copy().unwrap_or_else(|| handle.clone());
        }
        encoded.open().ok()
    }
}

fn with_handles<R>(handles: Handles, work: impl FnOnce() -> R) -> (R, Handles) {
    let outer = HANDLES.replace(Some(handles));
    (work(), HANDLES.replace(outer).unwrap_or_default())
}

/// The number that stands for `handle` in the value that is being encoded.
pub(crate) fn attach(handle: Arc<dyn Handle>) -> usize {
    HANDLES.with_borrow_mut(|handles| {
        let Some(handles) = handles else { return usize::MAX };
        handles.push(Packable(handle));
        handles.len() - 1
    })
}

/// What a number stands for in the value that is being decoded.
pub(crate) fn attached<H: Handle>(number: usize) -> Result<Arc<H>> {
    let handle = HANDLES.with_borrow(|handles| handles.as_ref()?.get(number).cloned());
    let found = handle.and_then(|it| (it.0 as Arc<dyn Any + Send + Sync>).downcast().ok());
    found.ok_or_else(|| {
        Error::analysis("a broadcast value or an accumulator cannot be in a row; pass it to `with`")
    })
}
