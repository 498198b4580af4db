//! Table features: what a table asks of its readers and writers.

use firesteel_core::{Error, Result};

use crate::actions::Protocol;

/// From these versions on, a protocol lists its features by name.
const LISTING_READER: i32 = 3;
const LISTING_WRITER: i32 = 7;

/// The features that older protocols imply, each from a reader's and a writer's version on.
const LEGACY: [(&str, i32, i32); 7] = [
    ("appendOnly", 1, 2),
    ("invariants", 1, 2),
    ("checkConstraints", 1, 3),
    ("changeDataFeed", 1, 4),
    ("generatedColumns", 1, 4),
    ("columnMapping", 2, 5),
    ("identityColumns", 1, 6),
];

/// The features that concern readers too. A column of type `variant` is refused by itself.
const READER_FEATURES: [&str; 11] = [
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "typeWidening-preview",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantType",
    "variantType-preview",
    "variantShredding",
    "variantShredding-preview",
];

const WRITER_FEATURES: [&str; 4] =
    ["allowColumnDefaults", "clustering", "domainMetadata", "inCommitTimestamp"];

impl Protocol {
    /// That of a new table, which every engine reads and writes.
    pub(crate) fn initial() -> Self {
        Self { min_reader_version: 1, min_writer_version: 2, ..Self::default() }
    }

    pub(crate) fn check_readable(&self) -> Result<()> {
        let is_known = |feature: &str| READER_FEATURES.contains(&feature);
        check(
            "reading",
            self.min_reader_version,
            LISTING_READER,
            self.reader_features.as_deref(),
            is_known,
        )
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        let is_known = |feature: &str| {
            [&READER_FEATURES[..], &WRITER_FEATURES, &LEGACY.map(|it| it.0)]
                .concat()
                .contains(&feature)
        };
        check(
            "writing",
            self.min_writer_version,
            LISTING_WRITER,
            self.writer_features.as_deref(),
            is_known,
        )
    }

    /// The features that it lists or implies.
    pub(crate) fn features(&self) -> Vec<String> {
        self.writer_features.clone().unwrap_or_else(|| {
            let implied = LEGACY.iter().filter(|(_, reader, writer)| {
                *reader <= self.min_reader_version && *writer <= self.min_writer_version
            });
            implied.map(|(name, ..)| name.to_string()).collect()
        })
    }

    pub(crate) fn has(&self, feature: &str) -> bool {
        self.features().iter().any(|own| own.strip_suffix("-preview").unwrap_or(own) == feature)
    }

    /// Upgrades as little as it must to have `feature`.
    pub(crate) fn require(&mut self, feature: &str) {
        if self.has(feature) {
            return;
        }
        match LEGACY.iter().find(|(name, ..)| *name == feature && self.writer_features.is_none()) {
            Some(&(_, reader, writer)) => self.raise_to(reader, writer),
            None => {
                self.raise_to(
                    if READER_FEATURES.contains(&feature) { LISTING_READER } else { 1 },
                    LISTING_WRITER,
                );
                let lists = [&mut self.writer_features, &mut self.reader_features];
                let concerned = if READER_FEATURES.contains(&feature) { 2 } else { 1 };
                lists
                    .into_iter()
                    .take(concerned)
                    .flatten()
                    .for_each(|it| it.push(feature.to_owned()));
            }
        }
    }

    /// Raises the versions to at least these, and keeps the features that the old ones implied.
    pub(crate) fn raise_to(&mut self, reader: i32, writer: i32) {
        let features = self.features();
        self.min_reader_version = self.min_reader_version.max(reader);
        self.min_writer_version = self.min_writer_version.max(writer);
        if self.min_reader_version >= LISTING_READER {
            let for_readers = features.iter().filter(|it| READER_FEATURES.contains(&it.as_str()));
            self.reader_features.get_or_insert(for_readers.cloned().collect());
            self.min_writer_version = self.min_writer_version.max(LISTING_WRITER);
        }
        if self.min_writer_version >= LISTING_WRITER {
            self.writer_features = Some(features);
        }
    }
}

fn check(
    verb: &str,
    version: i32,
    newest: i32,
    features: Option<&[String]>,
    is_known: impl Fn(&str) -> bool,
) -> Result<()> {
    if version > newest {
        return Err(Error::unsupported(format_args!(
            "{verb} by version {version} of Delta's protocol"
        )));
    }
    let unknown = features.into_iter().flatten().filter(|feature| !is_known(feature));
    match Vec::from_iter(unknown.map(String::as_str)).join("`, `") {
        names if names.is_empty() => Ok(()),
        names => Err(Error::unsupported(format_args!("{verb} with the table feature `{names}`"))),
    }
}
