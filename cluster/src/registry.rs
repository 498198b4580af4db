//! What the executors can read, by the ids with which a scan's placement names it.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use firesteel_core::{Error, Result};
use firesteel_plan::table::Placement;

type Entries = BTreeMap<u64, Weak<dyn Any + Send + Sync>>;

/// The id of an entry, which is removed when this is dropped.
pub(crate) struct Registration(u64);

/// Registers what `make` makes, which must keep its registration.
pub(crate) fn register<T: Any + Send + Sync>(make: impl FnOnce(Registration) -> T) -> Arc<T> {
    static IDS: AtomicU64 = AtomicU64::new(0);
    let id = IDS.fetch_add(1, Relaxed);
    let entry = Arc::new(make(Registration(id)));
    entries().insert(id, Arc::<T>::downgrade(&entry));
    entry
}

pub(crate) fn find(id: u64) -> Result<Arc<dyn Any + Send + Sync>> {
    let entry = entries().get(&id).and_then(Weak::upgrade);
    entry.ok_or_else(|| Error::internal("a scan names rows that no executor has"))
}

impl Registration {
    pub fn placement(&self) -> Placement {
        Placement::Executors(self.0)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        entries().remove(&self.0);
    }
}

fn entries() -> MutexGuard<'static, Entries> {
    static ENTRIES: Mutex<Entries> = Mutex::new(BTreeMap::new());
    ENTRIES.lock().unwrap_or_else(PoisonError::into_inner)
}
