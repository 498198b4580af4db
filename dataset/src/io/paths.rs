use std::path::{Path, PathBuf};

use firesteel_core::{Error, Result};

/// One path, glob or URL, or an array, slice or `Vec` of them.
pub trait IntoPaths {
    /// The paths, in order.
    fn into_paths(self) -> Vec<PathBuf>;
}

macro_rules! one_path {
    ($($path:ty),*) => {$(
        impl IntoPaths for $path {
            fn into_paths(self) -> Vec<PathBuf> {
                vec![self.into()]
            }
        }
    )*};
}

one_path!(&str, String, &String, &Path, PathBuf, &PathBuf);

/// No path, for the format `jdbc`.
impl IntoPaths for () {
    fn into_paths(self) -> Vec<PathBuf> {
        Vec::new()
    }
}

impl<P: AsRef<Path>> IntoPaths for &[P] {
    fn into_paths(self) -> Vec<PathBuf> {
        self.iter().map(|path| path.as_ref().to_owned()).collect()
    }
}

impl<P: AsRef<Path>, const N: usize> IntoPaths for [P; N] {
    fn into_paths(self) -> Vec<PathBuf> {
        self.as_slice().into_paths()
    }
}

impl<P: AsRef<Path>> IntoPaths for Vec<P> {
    fn into_paths(self) -> Vec<PathBuf> {
        self.as_slice().into_paths()
    }
}

impl<P: AsRef<Path>> IntoPaths for &Vec<P> {
    fn into_paths(self) -> Vec<PathBuf> {
        self.as_slice().into_paths()
    }
}

pub(super) fn to_text(path: &Path) -> Result<String> {
    let not_text = || Error::analysis(format_args!("the path {} is not UTF-8", path.display()));
    path.to_str().map(str::to_owned).ok_or_else(not_text)
}
