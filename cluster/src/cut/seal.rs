//! Flattens a tree of fragments into a job's stages, in topological order.

use firesteel_core::Result;
use firesteel_exec::Source;

use super::Fragment;
use super::fragment::{Feed, Sender};
use crate::program::{Embedded, Inlet, InletSource, Outlet, StagePlan};
use crate::{Input, Stage, TableRead};

/// The stages of a job, as its scheduler and as its tasks see them.
#[derive(Default)]
pub(crate) struct Sealed {
    pub stages: Vec<Stage>,
    pub plans: Vec<StagePlan>,
}

/// Packs the partitions of rows that are in the driver's memory.
pub(crate) type Embed<'a> = dyn Fn(&dyn Source) -> Result<Vec<Vec<Embedded>>> + 'a;

impl Sealed {
    pub fn new(last: Fragment, outlet: Outlet, embed: &Embed<'_>) -> Result<Self> {
        let mut sealed = Self::default();
        sealed.add(last, outlet, embed)?;
        Ok(sealed)
    }

    /// Adds the stages that `fragment` waits for, and then itself.
    #[recursive::recursive]
    fn add(&mut self, mut fragment: Fragment, outlet: Outlet, embed: &Embed<'_>) -> Result<()> {
        let (tasks, mut inputs, mut inlets) = (fragment.tasks(), vec![], vec![]);
        fragment.feeds.sort_by_key(|feed| matches!(feed.from, Sender::Driver(_)));
        for Feed { exchange, receivers, from } in fragment.feeds {
            let from = match from {
                Sender::Stage(sender, route, source) => {
                    let receivers = receivers.clone();
                    self.add(*sender, Outlet::Exchange { exchange, receivers, route }, embed)?;
                    inputs.push(Input::Stage(self.stages.len() - 1));
                    source
                }
                Sender::Cached(rows, positions) => {
                    inputs.push(Input::Cached(rows.blocks.clone()));
                    InletSource::Cached { positions, checksums: rows.checksums.clone() }
                }
                Sender::Table(scan, columns, source) => {
                    let receivers = receivers.tasks();
                    inputs.push(Input::Table(TableRead { scan, columns, receivers }));
                    source
                }
                Sender::Driver(source) => InletSource::Driver(embed(&*source)?),
            };
            inlets.push(Inlet { exchange, receivers, from });
        }
        self.stages.push(Stage { tasks, inputs });
        self.plans.push(StagePlan::new(fragment.branches, inlets, outlet));
        Ok(())
    }
}
