//! Iceberg's REST catalogs. A table at a path needs none: see [`DataReader::iceberg`].
//!
//! [`DataReader::iceberg`]: crate::io::DataReader::iceberg

use firesteel_catalog::Engine;
pub use firesteel_iceberg::RestCatalog;

use crate::{Register, Session};

impl Register<RestCatalog> for (&str, RestCatalog) {
    fn register_in(self, session: &Session) {
        let catalog = self.1.connect(self.0, session.session_context());
        session.catalog().insert_transactional_catalog(self.0, catalog);
    }
}
