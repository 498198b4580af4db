//! Values that a program shares with its closures.

use std::ops::{AddAssign, Deref};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Session;

impl Session {
    /// Shares `value` with any number of closures, without a copy for each.
    pub fn broadcast<T: Send + Sync>(&self, value: T) -> Broadcast<T> {
        Broadcast(Arc::new(value))
    }

    /// Starts a total that closures can add to.
    pub fn accumulator<T: AddAssign + Send>(&self, zero: T) -> Accumulator<T> {
        Accumulator(Arc::new(Mutex::new(zero)))
    }
}

/// A value that closures read. Move a clone into each.
#[derive(Debug)]
pub struct Broadcast<T>(Arc<T>);

impl<T> Deref for Broadcast<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Clone for Broadcast<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A total that closures add to. Move a clone into each.
///
/// It counts every run of a closure, and each action runs its closures anew.
///
/// ```
/// # use firesteel::prelude::*;
/// let session = Session::new();
/// let total = session.accumulator(0);
/// let shared = total.clone();
/// session.parallelize(1..=4).for_each(move |n| shared.add(n))?;
/// assert_eq!(total.value(), 10);
/// # Ok::<(), firesteel::Error>(())
/// ```
#[derive(Debug)]
pub struct Accumulator<T>(Arc<Mutex<T>>);

impl<T: AddAssign> Accumulator<T> {
    /// Adds to the total.
    pub fn add(&self, amount: T) {
        *self.total() += amount;
    }

    /// The total so far.
    pub fn value(&self) -> T
    where
        T: Clone,
    {
        self.total().clone()
    }

    fn total(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Clone for Accumulator<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
