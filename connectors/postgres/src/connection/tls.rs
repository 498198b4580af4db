//! TLS by rustls, with the `sslmode`s of libpq and the JDBC driver.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::{fs, io};

use firesteel_core::{BoxError, Error, Result};
use firesteel_formats::Options;
use futures::future::BoxFuture;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::config::SslMode;
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};

use super::socket::Socket;
use super::verifier::Verifier;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

pub struct TlsOptions {
    mode: Mode,
    /// The file of the authorities, unless they are the system's.
    root_certificates: Option<String>,
    /// The files of the client's certificate and of its key.
    identity: Option<(String, String)>,
    config: OnceLock<Arc<ClientConfig>>,
}

impl TlsOptions {
    pub fn take(options: &mut Options) -> Result<Self> {
        let expected = "disable, allow, prefer, require, verify-ca or verify-full";
        let mode = options.parse(&["sslmode"], expected, |text| match &*text.to_lowercase() {
            "disable" => Some(Mode::Disable),
            "allow" | "prefer" => Some(Mode::Prefer),
            "require" => Some(Mode::Require),
            "verify-ca" => Some(Mode::VerifyCa),
            "verify-full" => Some(Mode::VerifyFull),
            _ => None,
        })?;
        let by_flag = (options.flag(&["ssl"])? == Some(true)).then_some(Mode::VerifyFull);
        let root_certificates = options.text(&["sslrootcert"]);
        let mode = match mode.or(by_flag) {
            None | Some(Mode::Require) if root_certificates.is_some() => Mode::VerifyCa,
            mode => mode.unwrap_or(Mode::Prefer),
        };
        let root_certificates = root_certificates.filter(|path| path != "system");
        // The system's authorities sign for anyone, so only the name tells the server from another.
        let needs_name = mode == Mode::VerifyCa && root_certificates.is_none();
        let mode = if needs_name { Mode::VerifyFull } else { mode };
        let identity = match (options.text(&["sslcert"]), options.text(&["sslkey"])) {
            (Some(certificate), Some(key)) => Some((certificate, key)),
            (None, None) => None,
            _ => return Err(Error::analysis("`sslcert` and `sslkey` need each other")),
        };
        Ok(Self { mode, root_certificates, identity, config: OnceLock::new() })
    }

    pub fn negotiation(&self) -> SslMode {
        match self.mode {
            Mode::Disable => SslMode::Disable,
            Mode::Prefer => SslMode::Prefer,
            _ => SslMode::Require,
        }
    }

    pub fn connector(&self, host: &str) -> Result<Connector> {
        let config = match self.config.get() {
            Some(config) => config,
            None => {
                let config = self.client_config().map_err(|it| Error::io("set up TLS", it))?;
                self.config.get_or_init(|| Arc::new(config))
            }
        };
        Ok(Connector { config: config.clone(), host: host.to_owned() })
    }

    fn client_config(&self) -> Result<ClientConfig, BoxError> {
        #[allow(deprecated, reason = "the other provider would be a second C library to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifies = matches!(self.mode, Mode::VerifyCa | Mode::VerifyFull);
        let verifier = Verifier {
            roots: verifies.then(|| self.roots()).transpose()?,
            checks_name: self.mode == Mode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let Some((certificate, key)) = &self.identity else {
            return Ok(builder.with_no_client_auth());
        };
        // The JDBC driver's keys are DER, and libpq's are PEM.
        let bytes = fs::read(key).map_err(|cause| format!("{key}: {cause}"))?;
        let key = PrivateKeyDer::from_pem_slice(&bytes)
            .or_else(|_| PrivateKeyDer::try_from(bytes))
            .map_err(|_| format!("{key} must be a key in PEM or DER that is not encrypted"))?;
        Ok(builder.with_client_auth_cert(certificates(certificate)?, key)?)
    }

    fn roots(&self) -> Result<RootCertStore, BoxError> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match self.root_certificates.as_deref() {
            None => rustls_native_certs::load_native_certs().certs,
            Some(path) => certificates(path)?,
        });
        Ok(roots)
    }
}

fn certificates(path: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(format!("{path} has no certificate in PEM")),
        found => found.map_err(|cause| format!("{path}: {cause}")),
    }
}

#[derive(Clone)]
pub struct Connector {
    config: Arc<ClientConfig>,
    host: String,
}

impl TlsConnect<Socket> for Connector {
    type Stream = Encrypted;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Encrypted, BoxError>>;

    fn connect(self, socket: Socket) -> Self::Future {
        Box::pin(async move {
            let (connector, name) = (tokio_rustls::TlsConnector::from(self.config), self.host);
            Ok(Encrypted(connector.connect(ServerName::try_from(name)?, socket).await?))
        })
    }
}

pub struct Encrypted(tokio_rustls::client::TlsStream<Socket>);

impl TlsStream for Encrypted {
    fn channel_binding(&self) -> ChannelBinding {
        ChannelBinding::none()
    }
}

impl AsyncRead for Encrypted {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, buffer)
    }
}

impl AsyncWrite for Encrypted {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(context)
    }
}
