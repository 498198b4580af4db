//! Splitting by any regular expression, as Java does.

use arrow::datatypes::StringViewType;
use firesteel_core::Result;
use firesteel_core::rows::Rows;
use firesteel_core::views::{Padded, ViewBuilder};
use firesteel_text::regex::{Regex, Searcher};

use super::{Pieces, Splitter};
use crate::memo::Memo;

pub(super) struct GeneralSplitter {
    /// The pattern, if it is the same in every row. A bad one fails only when a row needs it.
    constant: Option<Regex>,
    keep_empty: bool,
}

impl GeneralSplitter {
    pub fn new(pattern: Option<&str>, keep_empty: bool) -> Self {
        Self { constant: pattern.and_then(|pattern| Regex::new(pattern).ok()), keep_empty }
    }
}

impl Splitter for GeneralSplitter {
    fn split(&self, arguments: Rows<'_>) -> Result<Pieces> {
        let (strings, patterns) = (arguments.reader::<Padded<'_>>(0), arguments.reader::<&str>(1));
        let limits = (arguments.columns.len() > 2).then(|| arguments.reader::<i32>(2));
        let nulls = arguments.nulls();
        let mut values = ViewBuilder::<StringViewType>::new(arguments.count, arguments.columns);
        let mut counts = vec![0; arguments.count];
        let mut searchers = Memo::new(|pattern| {
            Ok(self.constant.clone().map_or_else(|| Regex::new(pattern), Ok)?.searcher())
        });

        for row in
            (0..arguments.count).filter(|&row| nulls.as_ref().is_none_or(|n| n.is_valid(row)))
        {
            let pattern = patterns.get(row);
            let limit = limits.as_ref().map(|limits| limits.get(row)).filter(|&limit| limit > 0);
            let before = values.count();
            cut(strings.get(row), searchers.get(pattern)?, pattern.is_empty(), limit, |piece| {
                if self.keep_empty || !piece.is_empty() {
                    values.push_padded(piece);
                }
            })?;
            counts[row] = values.count() - before;
        }
        Ok(Pieces { values: values.finish(None)?, counts: Box::new(move || counts.clone()) })
    }
}

fn cut(
    text: Padded<'_>,
    searcher: &mut Searcher,
    is_empty_pattern: bool,
    limit: Option<i32>,
    mut emit: impl FnMut(Padded<'_>),
) -> Result<()> {
    let (mut start, mut pieces) = (0, 1);
    searcher.for_each(text.into(), |_, found| {
        // An empty match makes no piece at the start. For the empty pattern, nor does it at the end.
        let is_at_edge = found.end == 0 || is_empty_pattern && found.start == text.len();
        if !is_at_edge && limit.is_none_or(|limit| pieces < limit) {
            emit(text.slice(start..found.start));
            (start, pieces) = (found.end, pieces.saturating_add(1));
        }
        Ok(())
    })?;
    emit(text.slice(start..text.len()));
    Ok(())
}
