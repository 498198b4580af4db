//! The view of a `Vec`.

use std::fmt;
use std::ops::Range;

use arrow::datatypes::ArrowNativeType;
use firesteel_core::Result;

use super::number::NumberReader;
use crate::{BuilderOf, Encode, Encoder};

/// The elements of a `Vec<T>`, where they lie in their column.
pub struct ListView<'a, T: Encoder> {
    elements: &'a T::Reader,
    start: usize,
    end: usize,
}

/// The views of the elements of a [`ListView`], in order.
pub struct ListViewIter<'a, T: Encoder> {
    elements: &'a T::Reader,
    rows: Range<usize>,
}

impl<'a, T: Encoder> ListView<'a, T> {
    /// Checks that each element can be read. For numbers and strings that compiles to nothing.
    #[inline]
    pub(super) fn new(elements: &'a T::Reader, rows: Range<usize>) -> Result<Self> {
        for row in rows.clone() {
            T::view(elements, row)?;
        }
        Ok(Self { elements, start: rows.start, end: rows.end })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.end - self.start
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The view of the element at `index`.
    pub fn get(&self, index: usize) -> Option<T::View<'a>> {
        self.iter().nth(index)
    }

    /// The views of the elements.
    pub fn iter(&self) -> ListViewIter<'a, T> {
        ListViewIter { elements: self.elements, rows: self.start..self.end }
    }
}

impl<'a, N: ArrowNativeType + Encoder<Reader = NumberReader<N>>> ListView<'a, N> {
    /// The numbers.
    pub fn as_slice(&self) -> &'a [N] {
        &self.elements.values[self.start..self.end]
    }
}

impl<T: Encoder> Clone for ListView<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Encoder> Copy for ListView<'_, T> {}

impl<'a, T: Encoder<View<'a>: fmt::Debug>> fmt::Debug for ListView<'a, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<T: Encoder> Encode for ListView<'_, T> {
    type Owned = Vec<T>;

    #[inline]
    fn push_to(&self, builder: &mut BuilderOf<Self>) {
        Vec::<T>::push_view(self, builder);
    }
}

impl<'a, T: Encoder> IntoIterator for ListView<'a, T> {
    type Item = T::View<'a>;
    type IntoIter = ListViewIter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Encoder> Iterator for ListViewIter<'a, T> {
    type Item = T::View<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.nth(0)
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        let row = self.rows.nth(skipped)?;
        Some(T::view(self.elements, row).expect("the list has checked its elements"))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }
}

impl<T: Encoder> ExactSizeIterator for ListViewIter<'_, T> {}
