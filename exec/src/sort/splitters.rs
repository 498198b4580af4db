use std::ops::Range;

use super::words::{Level, SortColumn};
use super::{by_number, sorted_rows};

/// The splitters of a sample sort: sorted keys that cut all keys into ranges.
///
/// Range `2 * i` has the keys between splitter `i` and the one before it, and range `2 * i + 1`
/// those equal to splitter `i`. So a key that most rows share does not swell any other range.
pub(crate) struct Splitters {
    /// The splitters' words at each level, for as far as any of them goes.
    levels: Vec<(Level, Vec<u128>)>,
    directory: Directory,
    count: usize,
}

/// A row that ties with splitters `low..high` on all levels so far.
struct Tie {
    /// Its place among the rows that are located.
    row: u32,
    low: usize,
    high: usize,
}

impl Splitters {
    /// Picks the splitters that cut `sample` into `parts` nearly equal parts.
    pub fn spread(sample: &[SortColumn], parts: usize) -> Self {
        let order = sorted_rows(sample, sample[0].rows());
        let rows: Vec<u32> = (1..parts).map(|part| order[part * order.len() / parts]).collect();
        Self::at(sample, &rows)
    }

    /// Takes the keys of `rows`, which must be in order.
    pub fn at(keys: &[SortColumn], rows: &[u32]) -> Self {
        let (mut levels, mut level) = (vec![], Level::default());
        while let Some(key) = keys.get(level.column) {
            let mut words = vec![];
            let next = key.words(level, rows, &mut words);
            levels.push((level, words));
            level = next;
        }
        Self { directory: Directory::new(&levels[0].1), levels, count: rows.len() }
    }

    pub fn ranges(&self) -> usize {
        2 * self.count + 1
    }

    pub fn is_one_key(range: usize) -> bool {
        range % 2 == 1
    }

    /// The range of each row.
    pub fn locate(&self, keys: &[SortColumn]) -> Vec<u32> {
        let count = keys[0].rows();
        // The rows of a sorted batch mostly lie between the same two splitters.
        if let [key] = keys
            && count > 2
            && let [first, last] = self.locate_rows(keys, &[0, count as u32 - 1])[..]
            && first == last
            && key.is_plainly_sorted()
        {
            return vec![first; count];
        }
        self.locate_rows(keys, &Vec::from_iter(0..count as u32))
    }

    /// The range of each of the `wanted` rows.
    fn locate_rows(&self, keys: &[SortColumn], wanted: &[u32]) -> Vec<u32> {
        let (mut rows, mut words, mut ties) = (vec![], vec![], vec![]);

        let (level, splitters) = &self.levels[0];
        keys[0].words(*level, wanted, &mut words);
        let range_of = |(row, word): (u32, &u128)| {
            let near = self.directory.near(*word);
            let candidates = &splitters[near.clone()];
            let low = near.start + candidates.partition_point(|splitter| splitter < word);
            if splitters.get(low) == Some(word) {
                let high = near.start + candidates.partition_point(|splitter| splitter <= word);
                ties.push(Tie { row, low, high });
            }
            2 * low as u32
        };
        let mut ranges: Vec<u32> = (0..).zip(&words).map(range_of).collect();

        for (level, splitters) in &self.levels[1..] {
            rows.clear();
            rows.extend(ties.iter().map(|tie| wanted[tie.row as usize]));
            keys[level.column].words(*level, &rows, &mut words);
            let mut words = words.iter();
            ties.retain_mut(|Tie { row, low, high }| {
                let (word, tied) = (words.next(), &splitters[*low..*high]);
                *high = *low + tied.partition_point(|splitter| Some(splitter) <= word);
                *low += tied.partition_point(|splitter| Some(splitter) < word);
                ranges[*row as usize] = 2 * *low as u32;
                low < high
            });
        }
        ties.iter().for_each(|tie| ranges[tie.row as usize] += 1);
        ranges
    }
}

/// Cuts the span of some sorted words into so many equal cells that most hold none of them. That
/// spares nearly all of a binary search.
struct Directory {
    least: u128,
    shift: u32,
    /// For each cell, how many of the words lie in earlier ones.
    starts: Vec<u32>,
}

const CELLS_PER_WORD: usize = 32;

impl Directory {
    fn new(sorted: &[u128]) -> Self {
        let mut values = sorted.iter().filter(|&&word| !SortColumn::is_null_word(word));
        let least = values.next().copied().unwrap_or(0);
        let extent = values.next_back().map_or(0, |greatest| greatest - least);
        let cells = (CELLS_PER_WORD * sorted.len()).next_power_of_two();
        let shift = (u128::BITS - extent.leading_zeros()).saturating_sub(cells.ilog2());
        let mut directory = Self { least, shift, starts: vec![0; cells + 1] };
        let numbers: Vec<u32> = sorted.iter().map(|&word| directory.cell(word) as u32).collect();
        directory.starts = by_number(&numbers, cells).1;
        directory
    }

    /// The first and the last cell take all that lies beyond them.
    #[inline(always)]
    fn cell(&self, word: u128) -> usize {
        let last = self.starts.len() - 2;
        (word.saturating_sub(self.least) >> self.shift).min(last as u128) as usize
    }

    /// The words of the cell of `word`. Those before them are less, and those after them greater.
    #[inline(always)]
    fn near(&self, word: u128) -> Range<usize> {
        let cell = self.cell(word);
        self.starts[cell] as usize..self.starts[cell + 1] as usize
    }
}
