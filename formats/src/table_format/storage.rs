use std::fmt;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use firesteel_core::{Error, Result};
use firesteel_exec::io_step;

use crate::storage::{Entry, Locator, Store, Version, join};
use crate::{File, Options};

/// The files at any path or URL, with one set of credentials. It is cheap to clone.
#[derive(Clone)]
pub struct Storage {
    locator: Arc<Mutex<Locator>>,
    options: Options,
}

/// A file that a listing found. Two are equal if the file has not changed between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedFile {
    /// Its path below the folder that was listed.
    pub name: String,
    version: Version,
}

impl ListedFile {
    /// The length in bytes.
    pub fn size(&self) -> u64 {
        self.version.size
    }

    /// When it was written, in milliseconds since 1970.
    pub fn modified(&self) -> i64 {
        (self.version.modified / 1_000_000) as i64
    }
}

impl Storage {
    /// Takes the options that concern storage.
    pub fn new(options: &mut Options) -> Self {
        let all = options.clone();
        let locator = Arc::new(Mutex::new(Locator::new(options)));
        let own = all.pairs().iter().filter(|pair| !options.pairs().contains(pair));
        Self { locator, options: own.cloned().collect() }
    }

    /// The options that it took.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The absolute form of `path`, with links resolved and no final `/`.
    pub fn resolve(&self, path: &str) -> Result<String> {
        self.locate(path).map(|(store, path)| store.resolve(&path))
    }

    /// All of a small file, if it exists.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.step("read", path, |store, path| store.get(path))
    }

    /// Whether a file is at `path`.
    pub fn exists(&self, path: &str) -> Result<bool> {
        self.step("look up", path, |store, path| {
            Ok(matches!(store.entry(path)?, Some(Entry::File(_))))
        })
    }

    /// Writes a file durably and in one step, unless one is there, and says whether it did. No other
    /// writer may write the same `bytes`. After an error the file may be there or not.
    pub fn create(&self, path: &str, bytes: &[u8]) -> Result<bool> {
        self.step("create", path, |store, path| store.put_if_absent(path, bytes))
    }

    /// Writes a file in one step, in place of any that is there.
    pub fn replace(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.step("write", path, |store, path| store.put(path, bytes))
    }

    /// The files directly in `folder` whose names are not less than `first`, in order.
    pub fn list(&self, folder: &str, first: &str) -> Result<Vec<ListedFile>> {
        let found = self.children(folder, |store, path| store.files_from(path, first))?;
        let mut files = Vec::from_iter(found.into_iter().filter_map(as_file));
        files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(files)
    }

    /// The files directly in `folder`, and the names of the folders that are not links.
    pub fn list_with_folders(&self, folder: &str) -> Result<(Vec<ListedFile>, Vec<String>)> {
        let found = self.children(folder, |store, path| store.children(path))?;
        let (store, folder) = self.locate(folder)?;
        let folder = store.resolve(&folder);
        let is_own = |name: &str| store.resolve(&join(&folder, name)) == join(&folder, name);
        let folders = found.iter().filter(|(name, it)| *it == Entry::Folder && is_own(name));
        let folders = folders.map(|(name, _)| name.clone()).collect();
        Ok((found.into_iter().filter_map(as_file).collect(), folders))
    }

    /// Deletes those of the files that exist. They are all in one store.
    pub fn delete(&self, paths: &[String]) -> Result<()> {
        let Some(first) = paths.first() else { return Ok(()) };
        let paths =
            paths.iter().map(|path| Ok(self.locate(path)?.1)).collect::<Result<Vec<_>>>()?;
        self.step("remove", first, |store, _| store.delete(&paths))
    }

    /// Deletes a folder and all that is in it, if it exists.
    pub fn delete_folder(&self, folder: &str) -> Result<()> {
        self.step("remove", folder, |store, path| store.delete_folder(path))
    }

    /// A file that never changes, with its size and its time in milliseconds as a log gives them.
    pub fn file(&self, path: &str, size: u64, modified: i64) -> Result<File> {
        let modified = u128::try_from(modified).unwrap_or(0) * 1_000_000;
        let (store, path) = self.locate(path)?;
        Ok(File::new(store, path, Version { size, modified, ..Version::default() }))
    }

    /// A file whose size is looked up now.
    pub fn find_file(&self, path: &str) -> Result<File> {
        let (store, path) = self.locate(path)?;
        let version = self.step("read", &path, |store, path| match store.entry(path)? {
            Some(Entry::File(version)) => Ok(version),
            _ => Err(io::Error::new(io::ErrorKind::NotFound, "no such file")),
        })?;
        Ok(File::new(store, path, version))
    }

    pub(crate) fn locate(&self, path: &str) -> Result<(Arc<dyn Store>, String)> {
        self.locator.lock().unwrap_or_else(PoisonError::into_inner).locate(path)
    }

    /// A folder that is missing has no children.
    fn children(
        &self,
        folder: &str,
        list: impl FnOnce(&dyn Store, &str) -> io::Result<Vec<(String, Entry)>>,
    ) -> Result<Vec<(String, Entry)>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        self.step("list", folder, |store, path| match list(store, path) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(Vec::new()),
            children => children,
        })
    }

    fn step<T>(
        &self,
        verb: &'static str,
        path: &str,
        step: impl FnOnce(&dyn Store, &str) -> io::Result<T>,
    ) -> Result<T> {
        let (store, located) = self.locate(path)?;
        io_step(verb, || step(&*store, &located))
            .map_err(|cause| Error::io(format_args!("{verb} {path}"), cause))
    }
}

fn as_file((name, entry): (String, Entry)) -> Option<ListedFile> {
    if let Entry::File(version) = entry { Some(ListedFile { name, version }) } else { None }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Storage").field(&self.options).finish()
    }
}
