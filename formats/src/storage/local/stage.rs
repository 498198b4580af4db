//! Stages a write on the file system of its target, and commits it by renaming.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use firesteel_exec::io_step;

use super::lock::FileLock;
use super::objects::create_folder;
use super::rename::{self, sync_folder};
use super::stage_folder::{StageFolder, sweep};
use crate::storage::commit::{Lock, TaskStage, after_commit};
use crate::storage::{Move, SUCCESS, Stage, ancestors, below, join, parent, table_root, unique_id};

pub(super) struct LocalStage {
    folder: StageFolder,
    target: String,
}

/// A task writes straight into the shared folder.
pub(super) struct TaskFolder(pub String);

impl LocalStage {
    /// The stage of a folder lies beside its table, where no reader or overwrite of the table meets it.
    pub(super) fn new(target: &str, is_file: bool) -> io::Result<Self> {
        let root = if is_file { target } else { table_root(target) };
        let beside = home_of(root);
        let mut inside = ancestors(target).take_while(|it| !is_file && below(root, it).is_some());
        let home = inside.find(|it| Path::new(it).is_dir()).unwrap_or(beside);
        BTreeSet::from([home, home_of(target), beside]).into_iter().for_each(sweep);
        Ok(Self { folder: StageFolder::new(home, beside)?, target: target.to_owned() })
    }

    /// Arranges `files` in a new folder of the stage as they are to lie in `folder`, and gives its
    /// path. Each `from` follows its file.
    pub(super) fn assemble(&self, folder: &str, files: &mut [Move]) -> io::Result<String> {
        let assembled = join(self.folder(), &unique_id());
        io_step("make a folder", || fs::create_dir(&assembled))?;
        if folder == self.target {
            io_step("create", || fs::write(join(&assembled, SUCCESS), []))?;
        }
        let moves = Move::redirect(files, folder, &assembled);
        rename::move_all(&moves, &assembled)?;
        files.iter_mut().zip(moves).for_each(|(file, moved)| file.from = moved.to);
        Ok(assembled)
    }

    fn replace_with(&self, file: &str) -> io::Result<()> {
        match fs::metadata(&self.target) {
            Ok(old) if old.is_dir() => match rename::exchange(file, &self.target)? {
                true => return Ok(()),
                false => return Err(io::Error::other("it is a folder; remove it first")),
            },
            Ok(old) => fs::set_permissions(file, old.permissions())?,
            Err(_) => {}
        }
        fs::rename(file, &self.target)
    }
}

impl Stage for LocalStage {
    fn folder(&self) -> &str {
        self.folder.path()
    }

    fn share(&mut self) -> io::Result<String> {
        if Path::new(self.folder()).is_relative() {
            return Err(io::Error::other("its absolute path is not UTF-8"));
        }
        let shared = join(self.folder(), "tries");
        fs::create_dir(&shared).map(|()| shared)
    }

    fn commit_file(&self, Move { from, .. }: &Move, replaces: bool) -> io::Result<()> {
        let put = || match replaces {
            true => self.replace_with(from),
            false => rename::create(from, &self.target),
        };
        io_step("rename", put).map_err(|cause| rename::explain_missing(from, cause))?;
        sync_folder(home_of(&self.target)).map_err(after_commit)
    }

    fn create_folder(&self, files: &mut [Move]) -> io::Result<bool> {
        let assembled = self.assemble(&self.target, files)?;
        io_step("rename", || rename::create(&assembled, &self.target))?;
        sync_folder(home_of(&self.target)).map_err(after_commit)?;
        Ok(true)
    }

    fn publish(&self, files: &[Move]) -> io::Result<()> {
        io_step("make a folder", || create_folder(&self.target))?;
        rename::move_all(files, &self.target)
    }

    fn lock<'a>(&'a self, root: &'a str) -> io::Result<Box<dyn Lock + 'a>> {
        Ok(Box::new(FileLock::acquire(self, root)?))
    }
}

impl TaskStage for TaskFolder {
    fn folder(&self) -> &str {
        &self.0
    }
}

/// The folder that holds `path`.
pub(super) fn home_of(path: &str) -> &str {
    parent(path).unwrap_or(if Path::new(path).is_relative() { "." } else { path })
}
