//! Batches on disk, as the bytes of their buffers just as they lie in memory.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use arrow::array::{ArrayData, ArrayRef, make_array};
use arrow::buffer::{BooleanBuffer, Buffer, MutableBuffer, NullBuffer};
use arrow::datatypes::DataType as Arrow;
use firesteel_core::{Batch, Column, Error, Result};

use super::compact_array;
use super::spill_folder::{create_file, failure};
use crate::{io_step, lock};

/// Writes batches, which all have the same types, to a file that nobody else is writing.
pub(super) struct Spiller {
    layout: Arc<SpillLayout>,
    bytes: Vec<u8>,
}

/// One batch in a file: its buffers, the numbers that describe its arrays, and then where each
/// column starts among both, so that a read of one column does not cost as much as all.
pub(super) struct Spilled {
    layout: Arc<SpillLayout>,
    offset: u64,
    length: usize,
    numbers: usize,
    rows: usize,
}

struct SpillLayout {
    file: Arc<SpillFile>,
    types: Vec<Arrow>,
}

/// It has no name, so nobody else can open it and it cannot outlive the process.
struct SpillFile {
    file: File,
    length: AtomicU64,
}

/// Short spill files whose writers have finished. Appending to them keeps few files open.
#[derive(Default)]
pub(super) struct SpareFiles(Mutex<Vec<Weak<SpillFile>>>);

/// A file is freed only with its last batch, so one longer than this is not reused.
const MAX_SPARE_BYTES: u64 = 256 << 20;

impl Spiller {
    pub fn new(first: &Batch, spares: &SpareFiles) -> Result<Self> {
        let spare = std::iter::from_fn(|| lock(&spares.0).pop()).find_map(|file| file.upgrade());
        let file = match spare {
            Some(file) => file,
            None => {
                let file = io_step("create a spill file", create_file).map_err(failure)?;
                Arc::new(SpillFile { file, length: 0.into() })
            }
        };
        let types = first.columns().iter().map(|column| column.values().data_type().clone());
        Ok(Self { layout: Arc::new(SpillLayout { file, types: types.collect() }), bytes: vec![] })
    }

    pub fn write(&mut self, batch: &Batch) -> Result<Spilled> {
        let SpillLayout { file, types } = &*self.layout;
        if !batch.columns().iter().map(|column| column.values().data_type()).eq(types) {
            return Err(Error::internal("the batches to spill differ in their types"));
        }
        self.bytes.clear();
        let (mut numbers, mut starts) = (vec![], vec![[0, 0]]);
        for column in batch.columns() {
            let array = match column {
                Column::Flat(compact) => compact.clone(),
                other => compact_array(other.flatten()?)?,
            };
            encode(&array.to_data(), &mut self.bytes, &mut numbers);
            starts.push([self.bytes.len(), numbers.len()]);
        }
        let length = self.bytes.len();
        self.bytes.extend_from_slice(bytemuck::cast_slice(&numbers));
        self.bytes.extend_from_slice(bytemuck::cast_slice(&starts));
        let offset = file.length.fetch_add(self.bytes.len() as u64, Relaxed);
        io_step("spill", || write_at(&file.file, &self.bytes, offset)).map_err(failure)?;
        Ok(Spilled {
            layout: self.layout.clone(),
            offset,
            length,
            numbers: numbers.len(),
            rows: batch.rows(),
        })
    }

    pub fn retire(self, spares: &SpareFiles) {
        if self.layout.file.length.load(Relaxed) < MAX_SPARE_BYTES {
            lock(&spares.0).push(Arc::downgrade(&self.layout.file));
        }
    }
}

fn encode(data: &ArrayData, bytes: &mut Vec<u8>, numbers: &mut Vec<usize>) {
    let nulls = data.nulls().map(|nulls| nulls.inner().sliced());
    // Only the bits of a boolean array can start within their buffer, or end long before it does.
    let flags = (*data.data_type() == Arrow::Boolean)
        .then(|| [data.buffers()[0].bit_slice(data.offset(), data.len())]);
    let (offset, buffers) = flags.as_ref().map_or((data.offset(), data.buffers()), |f| (0, f));
    numbers.extend([data.len(), offset, usize::from(nulls.is_some()), buffers.len()]);
    for buffer in nulls.iter().chain(buffers) {
        numbers.push(buffer.len());
        bytes.extend_from_slice(buffer);
    }
    data.child_data().iter().for_each(|child| encode(child, bytes, numbers));
}

impl Spilled {
    pub fn bytes(&self) -> usize {
        self.length
    }

    pub fn width(&self) -> usize {
        self.layout.types.len()
    }

    /// Reads the columns at `positions`, or else all.
    pub fn read(&self, positions: Option<&[usize]>) -> Result<Batch> {
        let (first, last) =
            (positions.into_iter().flatten().min(), positions.into_iter().flatten().max());
        let (columns, [offset, start], end) = match (positions, first.zip(last)) {
            (None, _) => (0..self.width(), [0, 0], self.numbers),
            (_, None) => return Ok(Batch::new(vec![], self.rows)),
            (_, Some((&first, &last))) => {
                let starts = self.read_numbers(self.numbers + 2 * first, 2 * (last + 2 - first))?;
                (first..last + 1, [starts[0], starts[1]], starts[starts.len() - 1])
            }
        };
        let mut wanted = vec![positions.is_none(); columns.len()];
        positions.into_iter().flatten().for_each(|at| wanted[at - columns.start] = true);

        let (file, numbers) = (&self.layout.file.file, self.read_numbers(start, end - start)?);
        let mut decoder =
            Decoder { file, offset: self.offset + offset as u64, numbers: numbers.iter() };
        let arrays =
            self.layout.types[columns.clone()].iter().zip(wanted).map(|(data_type, is_wanted)| {
                Ok(decoder.array(data_type, is_wanted).map_err(failure)?.map(make_array))
            });
        let arrays: Vec<Option<ArrayRef>> = arrays.collect::<Result<_>>()?;
        let arrays = match positions {
            Some(positions) => {
                positions.iter().map(|at| arrays[at - columns.start].clone()).collect()
            }
            None => arrays,
        };
        Ok(Batch::new(arrays.into_iter().flatten().map(Column::Flat).collect(), self.rows))
    }

    /// `count` of the numbers that follow the buffers.
    fn read_numbers(&self, first: usize, count: usize) -> Result<Vec<usize>> {
        let offset = self.offset + (self.length + first * size_of::<usize>()) as u64;
        let mut numbers = vec![0; count];
        let read =
            || read_at(&self.layout.file.file, bytemuck::cast_slice_mut(&mut numbers), offset);
        io_step("read a spill file", read).map_err(failure)?;
        Ok(numbers)
    }
}

/// Follows the steps of [`encode`].
struct Decoder<'a> {
    file: &'a File,
    offset: u64,
    numbers: std::slice::Iter<'a, usize>,
}

impl Decoder<'_> {
    #[expect(unsafe_code, reason = "checking each string again would cost more than reading it")]
    fn array(&mut self, data_type: &Arrow, is_wanted: bool) -> io::Result<Option<ArrayData>> {
        let [rows, offset, has_nulls, buffers] = std::array::from_fn(|_| self.number());
        let buffers = (0..has_nulls + buffers).map(|_| self.buffer(is_wanted));
        let mut buffers = buffers.collect::<io::Result<Vec<_>>>()?;
        let fields = match data_type {
            Arrow::List(field) | Arrow::Map(field, _) => std::slice::from_ref(field),
            Arrow::Struct(fields) => fields,
            _ => &[],
        };
        let children = fields.iter().map(|field| self.array(field.data_type(), is_wanted));
        let children = children.collect::<io::Result<Vec<_>>>()?;
        if !is_wanted {
            return Ok(None);
        }
        let nulls = (has_nulls == 1).then(|| BooleanBuffer::new(buffers.remove(0), 0, rows));
        let builder = ArrayData::builder(data_type.clone()).len(rows).offset(offset);
        let builder = builder.nulls(nulls.map(NullBuffer::new)).buffers(buffers);
        let builder = builder.child_data(children.into_iter().flatten().collect());
        // SAFETY: these are the very parts of a valid array of this type, which `Spiller::write`
        // checked. They come from a range of an unnamed file that is written once, and each buffer
        // is aligned for any type.
        Ok(Some(unsafe { builder.build_unchecked() }))
    }

    /// Each buffer has memory of its own, so that keeping one pins no other.
    fn buffer(&mut self, is_wanted: bool) -> io::Result<Buffer> {
        let length = self.number();
        let words = if is_wanted { length.div_ceil(size_of::<u128>()) } else { 0 };
        let mut buffer = MutableBuffer::from(vec![0u128; words]);
        buffer.truncate(length);
        read_at(self.file, &mut buffer, self.offset)?;
        self.offset += length as u64;
        Ok(buffer.into())
    }

    fn number(&mut self) -> usize {
        *self.numbers.next().expect("the numbers describe every array")
    }
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(unix)]
fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(not(unix))]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    with_cursor(file, offset, |mut file| io::Read::read_exact(&mut file, bytes))
}

#[cfg(not(unix))]
fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    with_cursor(file, offset, |mut file| io::Write::write_all(&mut file, bytes))
}

#[cfg(not(unix))]
fn with_cursor(
    mut file: &File,
    offset: u64,
    work: impl FnOnce(&File) -> io::Result<()>,
) -> io::Result<()> {
    static CURSORS: Mutex<()> = Mutex::new(());
    let _guard = lock(&CURSORS);
    io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
    work(file)
}

#[cfg(test)]
mod tests {
    use arrow::array::{
        Array, BooleanArray, Decimal128Array, NullArray, StringViewArray, StructArray,
    };
    use arrow::buffer::OffsetBuffer;
    use firesteel_core::{list_array, map_array};
    use proptest::prelude::*;

    use super::*;

    fn batch_of(texts: &[Option<String>]) -> Batch {
        let strings: ArrayRef = Arc::new(texts.iter().collect::<StringViewArray>());
        let lengths = || texts.iter().map(|text| text.as_ref().map(String::len));
        let flags: BooleanArray = lengths().map(|n| n.map(|n| n % 2 == 0)).collect();
        let wide: Decimal128Array = lengths().map(|n| Some((n? as i128) << 90)).collect();
        let keys = Arc::new(StringViewArray::from_iter_values(vec!["key"; texts.len()]));
        let members = vec![("flag", Arc::new(flags) as ArrayRef), ("wide", Arc::new(wide))];
        let both: ArrayRef = Arc::new(StructArray::try_from(members).unwrap());
        let (each, nulls) = (OffsetBuffer::from_lengths(vec![1; texts.len()]), strings.nulls());
        let columns = vec![
            Column::flat(list_array(each.clone(), both.clone(), nulls.cloned()).unwrap()),
            Column::flat(map_array(each, keys, strings.clone(), None).unwrap()),
            Column::flat(NullArray::new(texts.len())),
            Column::Flat(both),
            Column::Flat(strings),
        ];
        Batch::new(columns, texts.len())
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        #[test]
        fn any_columns_of_any_slice_come_back(
            texts in prop::collection::vec(prop::option::of("[a-zé]{0,20}"), 12..40),
            start in 0..12usize,
            positions in prop::collection::vec(0..5usize, 0..6),
        ) {
            let batch = batch_of(&texts).slice(start, texts.len() - 12);
            let spilled = Spiller::new(&batch, &SpareFiles::default())?.write(&batch)?;
            let (found, expected) = (spilled.read(Some(&positions))?, batch.project(&positions));
            prop_assert_eq!((found.rows(), found.columns().len()), (batch.rows(), positions.len()));
            for (found, expected) in found.columns().iter().zip(expected.columns()) {
                found.values().to_data().validate_full()?;
                prop_assert_eq!(found.values(), expected.values());
            }
        }
    }
}
