use firesteel_encoders::{Batch, Flow, Result};
use firesteel_plan::{Attribute, SortKey};

use super::sizes::fits;
use super::{Dealer, KeyRange};
use crate::Runtime;
use crate::memory::{Holding, Parked, Parking};

/// Takes in a partition of any size, for an operator that needs all the rows of a key together.
pub(crate) struct Reservoir {
    keys: Vec<SortKey>,
    input: Vec<Attribute>,
    runtime: Runtime,
    held: Holding,
    overflow: Option<(Parking, Vec<Parked>)>,
}

/// All the rows of some keys, in the order in which they came.
pub(crate) enum Portion {
    Loaded(Batch),
    /// Too many to load, so they have just one key.
    OneKey(Vec<Parked>),
}

impl Reservoir {
    /// `holder` names what needs the rows, for the error if those that it loads do not fit.
    pub fn new(
        keys: Vec<SortKey>,
        input: &[Attribute],
        runtime: &Runtime,
        holder: &'static str,
    ) -> Self {
        let held = Holding::new(runtime.budget(), holder);
        Self { keys, input: input.to_vec(), runtime: runtime.on_one_thread(), held, overflow: None }
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        if let Some((parking, parked)) = &mut self.overflow {
            parked.push(parking.park(batch)?);
            return Ok(());
        }
        self.held.push(batch)?;
        if !fits((self.held.rows(), self.held.bytes()), &self.runtime) {
            let mut parking = Parking::new(self.runtime.budget());
            let parked = self.held.release().into_iter().map(|batch| parking.park(batch));
            let parked = parked.collect::<Result<_>>()?;
            self.overflow = Some((parking, parked));
        }
        Ok(())
    }

    /// Gives up the rows so far, in the order of their keys. If they fit, they are one portion.
    pub fn drain(&mut self, mut take: impl FnMut(Portion) -> Result<Flow>) -> Result<Flow> {
        let Some(rows) = self.overflow.take().map(|(_, rows)| rows) else {
            return self.held.take()?.map_or(Ok(Flow::More), |rows| take(Portion::Loaded(rows)));
        };
        let ranges = Dealer::by_range(&self.keys, &self.input, &self.runtime).ranges(rows)?;
        for KeyRange { rows, is_one_key } in ranges {
            let portion = match is_one_key && !fits(Parked::total(&rows), &self.runtime) {
                true => Portion::OneKey(rows),
                false => Portion::Loaded(self.held.load(rows)?),
            };
            if take(portion)? == Flow::Enough {
                return Ok(Flow::Enough);
            }
        }
        Ok(Flow::More)
    }
}
