//! What text, CSV and JSON files share: compression, character encodings, and reading records a
//! block at a time, on many threads.

mod blocks;
mod compression;
mod decoder;
mod input;
mod lines;
mod options;
mod output;
mod splits;

pub use self::compression::Compression;
pub(crate) use self::{
    blocks::{Block, Blocks},
    input::Input,
    lines::Lines,
    options::{ByteOptions, byte_option_methods},
    output::{RecordEncoder, RecordWriter},
    splits::{RecordFile, RecordSplits, Stretches},
};
