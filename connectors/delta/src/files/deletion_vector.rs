//! Deletion vectors: Roaring bitmaps of the rows of a file that no longer count.

use firesteel_core::{Error, Result};
use firesteel_formats::table_format::{RoaringTreemap, join};
use uuid::Uuid;

use crate::actions::DeletionVector;
use crate::log::Root;

/// What comes before a bitmap in Roaring's portable format.
const MAGIC: [u8; 4] = 1_681_511_377_u32.to_le_bytes();
/// The length of a UUID in Z85.
const UUID_CHARS: usize = 20;

impl DeletionVector {
    /// The path of its file, unless it is in the log itself.
    pub(crate) fn path(&self, root: &Root) -> Result<Option<String>> {
        let text = &self.path_or_inline_dv;
        let named_by_uuid = || {
            let (folder, uuid) = text.split_at_checked(text.len().checked_sub(UUID_CHARS)?)?;
            let uuid = Uuid::from_slice(&z85::decode(uuid).ok()?).ok()?;
            Some(join(&join(&root.path, folder), &format!("deletion_vector_{uuid}.bin")))
        };
        match self.storage_type.as_str() {
            "i" => Ok(None),
            "p" => Ok(Some(root.path_of(text))),
            "u" => named_by_uuid().map(Some).ok_or_else(|| self.damaged(root)),
            other => {
                Err(Error::unsupported(format_args!("a deletion vector of the type `{other}`")))
            }
        }
    }

    pub(super) fn read(&self, root: &Root) -> Result<RoaringTreemap> {
        let size = usize::try_from(self.size_in_bytes).map_err(|_| self.damaged(root))?;
        let bytes = match self.path(root)? {
            None => z85::decode(&self.path_or_inline_dv).ok(),
            Some(path) => {
                // It lies between its length and its checksum. A file starts with one byte of its own.
                let (file, offset) =
                    (root.storage.find_file(&path)?, self.offset.unwrap_or(1) as u64);
                let mut framed = vec![0; (size as u64 + 8).min(file.size()) as usize];
                file.open()?.read_at(offset, &mut framed)?;
                let parts = framed.get(4..).and_then(<[u8]>::split_last_chunk);
                let checked =
                    parts.filter(|(bytes, sum)| crc32fast::hash(bytes).to_be_bytes() == **sum);
                checked.map(|(bytes, _)| bytes.to_vec())
            }
        };
        let bitmap =
            bytes.and_then(|it| RoaringTreemap::deserialize_from(it.strip_prefix(&MAGIC)?).ok());
        bitmap
            .filter(|rows| rows.len() == self.cardinality as u64)
            .ok_or_else(|| self.damaged(root))
    }

    fn damaged(&self, root: &Root) -> Error {
        root.within(Error::data(format_args!(
            "the deletion vector `{}` is damaged",
            self.path_or_inline_dv
        )))
    }
}
