//! The rows that Spark carries for workers: lines of text, with tabs between their fields.
//!
//! A sender numbers its rows for each receiver, and ends them with one that says how its task went.
//! So a receiver can tell if any row is missing, repeated or out of place.

use std::collections::VecDeque;

use base64::prelude::{BASE64_STANDARD, Engine};
use firesteel_core::{Error, ErrorKind, Result};

use super::Senders;
use crate::ShuffleBlock;

/// The fields of the rows that a worker reads.
pub(crate) const INPUT_COLUMNS: &str = "receiver, side, sender, place, kind, body";
/// The fields of the rows that a worker writes.
pub(crate) const OUTPUT_COLUMNS: &str =
    "receiver int, sender int, place int, kind string, body string";

/// The kinds of rows.
pub(crate) mod kind {
    /// Gives a task its number, and is there because Spark starts no process for no rows.
    pub const START: &str = "start";
    /// The body is a shuffle block in base64.
    pub const BLOCK: &str = "parcel";
    /// The body is the text of a row of one of Spark's tables.
    pub const ROW: &str = "row";
    /// The sender has sent all.
    pub const END: &str = "end";
    /// The sender has failed. The body is its error in base64.
    pub const FAILURE: &str = "failure";
    /// The worker is alive. The body is the path of a link whose appearance stops it.
    pub const HEARTBEAT: &str = "heartbeat";
}

/// How much a pipe holds.
pub(super) const PIPE_BYTES: usize = 64 << 10;

/// A row that has reached its receiver.
pub(crate) struct Row<'a> {
    pub side: usize,
    pub sender: usize,
    /// How many rows its sender sent to this receiver before it.
    pub place: usize,
    pub kind: &'a str,
    pub body: &'a [u8],
}

/// What a row means to its receiver.
pub(crate) enum Arrival {
    Block(ShuffleBlock),
    End,
    Failure(Error),
}

impl Row<'_> {
    pub fn open(&self) -> Result<Arrival> {
        let bytes = match self.kind {
            kind::ROW => self.body.to_vec(),
            _ => BASE64_STANDARD.decode(self.body).map_err(damaged)?,
        };
        match self.kind {
            kind::BLOCK | kind::ROW => {
                Ok(Arrival::Block(ShuffleBlock { side: self.side, sender: self.sender, bytes }))
            }
            kind::END => Ok(Arrival::End),
            kind::FAILURE => Ok(Arrival::Failure(postcard::from_bytes(&bytes).map_err(damaged)?)),
            _ => Err(damaged("a row is of no known kind")),
        }
    }
}

/// The rows that a receiver still waits for.
pub(crate) struct Awaited {
    /// The side and number of each sender that has not ended.
    senders: VecDeque<(usize, usize)>,
    place: usize,
    /// Whether each side's rows are numbered without gaps. Of a table's, only the end is checked.
    is_numbered: Vec<bool>,
}

impl Awaited {
    pub fn new(sides: &[Senders], receiver: usize) -> Self {
        let senders = sides.iter().enumerate().flat_map(|(side, senders)| {
            let numbers = match *senders {
                Senders::All(count) => 0..count,
                Senders::Same => receiver..receiver + 1,
                Senders::Table => 0..1,
            };
            numbers.map(move |sender| (side, sender))
        });
        let is_numbered = sides.iter().map(|side| !matches!(side, Senders::Table)).collect();
        Self { senders: senders.collect(), place: 0, is_numbered }
    }

    /// Opens `row`, if it is the next one.
    pub fn accept(&mut self, row: &Row<'_>) -> Result<Arrival> {
        if self.senders.front() != Some(&(row.side, row.sender))
            || self.is_numbered[row.side] && self.place != row.place
        {
            self.check_complete()?;
            return Err(damaged("a row came after the last"));
        }
        let arrival = row.open()?;
        self.place += 1;
        if !matches!(arrival, Arrival::Block(_)) {
            self.senders.pop_front();
            self.place = 0;
        }
        Ok(arrival)
    }

    /// Fails if any row is still to come.
    pub fn check_complete(&self) -> Result<()> {
        self.senders.front().map_or(Ok(()), |(side, sender)| {
            Err(damaged(format_args!(
                "row {} of task {sender} of input {side} is missing",
                self.place
            )))
        })
    }
}

pub(crate) fn damaged(how: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format_args!("Spark did not deliver what was sent: {how}"))
}
