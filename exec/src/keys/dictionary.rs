//! Large dictionaries whose codes can stand for their values, since none of those repeats.
//!
//! A column does not say so, as any function of a dictionary may give a value twice. So those of
//! cached tables are known by their addresses.

use std::sync::{Arc, Mutex, OnceLock, Weak};

use arrow::array::{Array, ArrayRef};
use firesteel_core::Result;

use super::Seed;
use crate::lock;

/// A dictionary whose values are all different, and not null.
pub(crate) struct DistinctDictionary {
    /// It also keeps the address from being reused.
    values: Weak<dyn Array>,
    digests: OnceLock<(Seed, Arc<[u32]>)>,
}

static DECLARED: Mutex<Vec<Arc<DistinctDictionary>>> = Mutex::new(vec![]);

/// A smaller dictionary is quickly hashed by each worker.
const LEAST_VALUES: usize = 1 << 12;

impl DistinctDictionary {
    /// Notes that `values` are such a dictionary, for as long as they live.
    pub fn declare(values: &ArrayRef) {
        let declared = &mut *lock(&DECLARED);
        declared.retain(|known| known.values.strong_count() > 0);
        if values.len() >= LEAST_VALUES {
            let (values, digests) = (Arc::downgrade(values), OnceLock::new());
            declared.push(Arc::new(Self { values, digests }));
        }
    }

    pub fn find(values: &ArrayRef) -> Option<Arc<Self>> {
        if values.len() < LEAST_VALUES {
            return None;
        }
        let is_it = |known: &&Arc<Self>| std::ptr::addr_eq(known.values.as_ptr(), &**values);
        lock(&DECLARED).iter().find(is_it).cloned()
    }

    /// The memory that the hashes of `values` may come to take. It is reserved with the values.
    pub fn digest_bytes(values: &ArrayRef) -> usize {
        Self::find(values).map_or(0, |_| size_of::<u32>() * values.len())
    }

    /// Frees the hashes of `values`, which are about to be dropped.
    pub fn forget(values: &ArrayRef) {
        if let Some(own) = Self::find(values) {
            lock(&DECLARED).retain(|known| !Arc::ptr_eq(known, &own));
        }
    }

    /// The hashes of the values, which `compute` gives. Those of the first seed are remembered.
    pub fn digests(
        &self,
        seed: Seed,
        compute: impl FnOnce() -> Result<Vec<u32>>,
    ) -> Result<Arc<[u32]>> {
        if let Some((_, digests)) = self.digests.get().filter(|(own, _)| *own == seed) {
            return Ok(digests.clone());
        }
        let digests: Arc<[u32]> = compute()?.into();
        self.digests.get_or_init(|| (seed, digests.clone()));
        Ok(digests)
    }
}
