//! Broadcast values and accumulators as part of the value of a `with`.

use std::ops::AddAssign;
use std::sync::{Arc, Mutex};

use firesteel_core::Result;
use firesteel_core::serialization::{Accumulable, Packed, accumulator};
use firesteel_encoders::{BuilderOf, Encode, Encoder, Layout};
use serde::{Deserialize, Serialize};

use super::{Accumulator, Broadcast, Shared, Total};
use crate::closure::{CapturedValue, Handle, attach, attached};

/// Encodes a handle as the number that stands for it.
macro_rules! encode_as_handle {
    ($Handle:ident, $($bounds:tt)*) => {
        /// It can be passed to [`with`](crate::Dataset::with), but cannot be in a row.
        impl<T: $($bounds)*> Encoder for $Handle<T> {
            type Ref = Self;
            type Builder = <usize as Encoder>::Builder;
            type Reader = <usize as Encoder>::Reader;
            firesteel_encoders::owned_view!();

            fn layout() -> Result<Layout> {
                let is_lossy = T::layout().is_ok_and(|layout| layout.is_lossy());
                usize::layout().map(|layout| if is_lossy { layout.lossy() } else { layout })
            }

            fn read_row(reader: &Self::Reader, row: usize) -> Result<Self> {
                attached(usize::read_row(reader, row)?).map(Self)
            }
        }

        impl<T: $($bounds)*> Encode for $Handle<T> {
            type Owned = Self;

            fn push_to(&self, builder: &mut BuilderOf<Self>) {
                attach(self.0.clone()).push_to(builder);
            }
        }
    };
}

encode_as_handle!(Broadcast, Encoder);
encode_as_handle!(Accumulator, Encoder + AddAssign);

impl<T: Encoder> Handle for Shared<T> {
    fn pack(self: Arc<Self>) -> Result<Packed<dyn Handle>> {
        Packed::<dyn Handle>::new(&CapturedValue::of(&self.0)?, |it| Ok(Arc::new(Self(it.open()?))))
    }

    fn copy(&self) -> Option<Arc<dyn Handle>> {
        Some(Arc::new(Self(CapturedValue::copy(&self.0)?)))
    }
}

impl<T: Encoder + AddAssign> Handle for Total<T> {
    fn pack(self: Arc<Self>) -> Result<Packed<dyn Handle>> {
        #[derive(Serialize, Deserialize)]
        #[serde(bound = "")]
        struct Counted<T: Accumulable>(#[serde(with = "accumulator")] Arc<T>);

        T::layout()?;
        Packed::<dyn Handle>::new(&Counted(self), |Counted(share)| Ok(share))
    }
}

/// A worker's partial sum.
impl<T> Default for Total<T> {
    fn default() -> Self {
        Self { sum: Mutex::new(None), is_whole: false }
    }
}

impl<T: Encoder + AddAssign> Accumulable for Total<T> {
    type Update = Option<CapturedValue>;

    fn take(&self) -> Result<Option<CapturedValue>> {
        self.lock().take().as_ref().map(CapturedValue::of).transpose()
    }

    fn add(&self, share: Option<CapturedValue>) -> Result<()> {
        share.iter().try_for_each(|share| share.open().map(|amount| self.increase(amount)))
    }
}
