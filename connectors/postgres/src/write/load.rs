//! Streams a query's rows into one `COPY`. Each thread encodes its own batches.

use std::pin::Pin;
use std::sync::Mutex;

use bytes::Bytes;
use firesteel_core::{Batch, Column, Error, Flow, Result};
use firesteel_plan::table::{Sink, WriteInput, Writer};
use futures::SinkExt;
use tokio_postgres::CopyInSink;

use crate::connection::Connection;
use crate::copy::{HEADER, TRAILER, encode_rows};
use crate::lock;
use crate::name::{comma_separated, quoted};
use crate::types::Codec;

/// The server holds a whole message in memory before it reads a row of it.
const MAX_MESSAGE_BYTES: usize = 256 << 10;

pub struct Load<'a> {
    pub table: &'a str,
    /// The table's name and format for each column of the rows.
    pub columns: Vec<(&'a str, Codec)>,
    pub truncates_nanoseconds: bool,
}

struct CopySink<'a> {
    load: &'a Load<'a>,
    stream: Mutex<Stream<'a>>,
}

struct Stream<'a> {
    connection: &'a mut Connection,
    messages: Pin<Box<CopyInSink<Bytes>>>,
    /// The first failure, which the other threads then report too.
    failure: Option<Error>,
}

impl Load<'_> {
    pub fn run(&self, connection: &mut Connection, rows: &dyn WriteInput) -> Result<()> {
        let names = comma_separated(self.columns.iter().map(|(name, _)| quoted(name)));
        let sql = format!("COPY {} ({names}) FROM STDIN (FORMAT binary)", self.table);
        let messages = Box::pin(connection.run(async |client| client.copy_in(&sql).await)?);
        connection.set_busy(true);
        let mut stream = Stream { connection, messages, failure: None };
        stream.send(Bytes::from_static(HEADER))?;
        let sink = CopySink { load: self, stream: Mutex::new(stream) };
        rows.push_into(&sink)?;
        let mut stream = lock(&sink.stream);
        stream.send(Bytes::from_static(TRAILER))?;
        let Stream { connection, messages, .. } = &mut *stream;
        connection.run(async |_| messages.as_mut().finish().await)?;
        connection.set_busy(false);
        Ok(())
    }
}

impl Stream<'_> {
    fn send(&mut self, bytes: Bytes) -> Result<()> {
        if self.failure.is_none() {
            self.failure = self.connection.run(async |_| self.messages.send(bytes).await).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }
}

impl Sink for CopySink<'_> {
    fn writer(&self) -> Box<dyn Writer + '_> {
        Box::new(CopyWriter { sink: self, expected_bytes: 0 })
    }
}

struct CopyWriter<'a, 'b> {
    sink: &'a CopySink<'b>,
    expected_bytes: usize,
}

impl Writer for CopyWriter<'_, '_> {
    fn write(&mut self, _: usize, batch: Batch) -> Result<Flow> {
        let Load { columns, truncates_nanoseconds, .. } = self.sink.load;
        let arrays = batch.columns().iter().map(Column::flatten).collect::<Result<Vec<_>>>()?;
        let mut bytes = Vec::with_capacity(self.expected_bytes);
        encode_rows(columns, &arrays, *truncates_nanoseconds, &mut bytes)?;
        self.expected_bytes = bytes.len() + bytes.len() / 8;
        // The lock is kept for all the messages, as one may end within a row.
        let (mut bytes, mut stream) = (Bytes::from(bytes), lock(&self.sink.stream));
        while !bytes.is_empty() {
            stream.send(bytes.split_to(bytes.len().min(MAX_MESSAGE_BYTES)))?;
        }
        Ok(Flow::More)
    }
}
