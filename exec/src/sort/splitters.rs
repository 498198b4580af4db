use std::hint::select_unpredictable;

use super::sorted_rows;
use super::words::{Level, SortColumn};

/// Some keys in order, which cut all keys into ranges.
///
/// Range `2 * i` has the keys between splitter `i` and the one before it, and range `2 * i + 1`
/// those equal to splitter `i`. So a key that most rows share does not swell any other range.
pub(crate) struct Splitters {
    /// The splitters' words at each level, for as far as any of them goes.
    levels: Vec<(Level, Vec<u128>)>,
    count: usize,
}

/// A row that ties with splitters `low..high` on all levels so far.
struct Tie {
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
        Self { levels, count: rows.len() }
    }

    pub fn ranges(&self) -> usize {
        2 * self.count + 1
    }

    pub fn is_one_key(range: usize) -> bool {
        range % 2 == 1
    }

    /// The range of each row.
    pub fn locate(&self, keys: &[SortColumn]) -> Vec<u32> {
        let mut rows: Vec<u32> = (0..keys[0].rows() as u32).collect();
        let (mut words, mut ties) = (vec![], vec![]);

        let (level, splitters) = &self.levels[0];
        keys[0].words(*level, &rows, &mut words);
        let mut ranges = lower_bounds(splitters, &words);
        let run_ends =
            lower_bounds(splitters, &Vec::from_iter(splitters.iter().map(|w| w.saturating_add(1))));
        for (row, (range, word)) in (0..).zip(ranges.iter_mut().zip(&words)) {
            let low = *range as usize;
            if splitters.get(low) == Some(word) {
                let high = if *word == u128::MAX { self.count } else { run_ends[low] as usize };
                ties.push(Tie { row, low, high });
            }
            *range *= 2;
        }

        for (level, splitters) in &self.levels[1..] {
            rows.clear();
            rows.extend(ties.iter().map(|tie| tie.row));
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

/// How many of the `sorted` words are less than each of `words`. All the searches take each step
/// together, so that none waits for its last comparison.
fn lower_bounds(sorted: &[u128], words: &[u128]) -> Vec<u32> {
    let mut bounds = vec![0u32; words.len()];
    let mut left = sorted.len() as u32 + 1;
    while left > 1 {
        let half = left / 2;
        for (bound, word) in bounds.iter_mut().zip(words) {
            let is_past = sorted[(*bound + half - 1) as usize] < *word;
            *bound += select_unpredictable(is_past, half, 0);
        }
        left -= half;
    }
    bounds
}
