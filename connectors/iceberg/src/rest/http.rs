//! Blocking HTTP requests.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use firesteel_core::{Error, ErrorKind, Result};
use firesteel_exec::{check_cancelled, io_step};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use ureq::Agent;
use ureq::http::{Request, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

pub(super) const UNAUTHORIZED: u16 = 401;
pub(super) const NOT_FOUND: u16 = 404;
pub(super) const CONFLICT: u16 = 409;
/// Iceberg's own status for a token that has expired.
pub(super) const TOKEN_EXPIRED: u16 = 419;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const TIMEOUT: Duration = Duration::from_secs(120);
const LARGEST_RESPONSE: u64 = 1 << 30;
/// A read is sent again after these pauses if the server is busy or cannot be reached.
const PAUSES_MILLIS: [u64; 3] = [50, 200, 800];
const BUSY: [u16; 4] = [429, 502, 503, 504];

/// A client for the URLs below one.
pub(super) struct Endpoint {
    agent: Agent,
    origin: Origin,
    url: String,
}

/// The scheme, the host and the port.
type Origin = (String, String, u16);

pub(super) struct Response {
    pub status: u16,
    bytes: Vec<u8>,
    /// What no error may show, even if the server repeats it.
    secrets: Vec<String>,
    server: String,
}

impl Endpoint {
    pub fn new(url: &str) -> Result<Self> {
        let origin = origin_of(url)?;
        // A redirect could take a credential to another server.
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(TIMEOUT))
            .user_agent(concat!("firesteel/", env!("CARGO_PKG_VERSION")));
        let host = origin.1.trim_matches(['[', ']']);
        if host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback()) {
            config = config.proxy(None);
        }
        let roots = (origin.0 == "https").then(rustls_native_certs::load_native_certs);
        let roots =
            roots.iter().flat_map(|it| &it.certs).map(|it| Certificate::from_der(it).to_owned());
        #[allow(deprecated, reason = "the other provider would be a second C library to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::new_with_certs(&Vec::from_iter(roots)))
            .unversioned_rustls_crypto_provider(provider);
        let agent = config.tls_config(tls.build()).build().into();
        Ok(Self { agent, origin, url: url.trim_end_matches('/').to_owned() })
    }

    /// The endpoint at a `url` that the server has named. Credentials must not leave the origin.
    pub fn moved_to(self, url: &str) -> Result<Self> {
        if origin_of(url)? != self.origin {
            return Err(Error::analysis(format_args!(
                "{} redirects to another origin, {url}; if you trust that one, set `uri` to it",
                self.url
            )));
        }
        Ok(Self { url: url.trim_end_matches('/').to_owned(), ..self })
    }

    /// Posts `body` to `path` once, or without a body gets it.
    pub fn send(
        &self,
        path: &str,
        headers: &[(&str, String)],
        body: Option<&str>,
    ) -> Result<Response> {
        let mut pauses = PAUSES_MILLIS.iter().filter(|_| body.is_none());
        loop {
            check_cancelled()?;
            let outcome = io_step("request", || {
                self.send_once(path, headers, body).map_err(|it| it.into_io())
            });
            match pauses.next() {
                Some(millis)
                    if outcome.as_ref().map_or(true, |(status, _)| BUSY.contains(status)) =>
                {
                    std::thread::sleep(Duration::from_millis(*millis));
                }
                _ => {
                    let failed = |cause| Error::io(format_args!("reach {}", self.url), cause);
                    let (status, bytes) = outcome.map_err(failed)?;
                    return Ok(Response {
                        status,
                        bytes,
                        secrets: vec![],
                        server: self.url.clone(),
                    });
                }
            }
        }
    }

    fn send_once(
        &self,
        path: &str,
        headers: &[(&str, String)],
        body: Option<&str>,
    ) -> Result<(u16, Vec<u8>), ureq::Error> {
        let request = Request::builder().uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |it, (name, value)| it.header(*name, value));
        let mut response = match body {
            Some(body) => self.agent.run(request.method("POST").body(body)?)?,
            None => self.agent.run(request.body(())?)?,
        };
        let bytes = response.body_mut().with_config().limit(LARGEST_RESPONSE).read_to_vec()?;
        Ok((response.status().as_u16(), bytes))
    }
}

fn origin_of(url: &str) -> Result<Origin> {
    let uri = url.parse::<Uri>().ok().filter(|uri| uri.query().is_none() && !url.contains('@'));
    let origin = uri.and_then(|uri| {
        let (scheme, usual_port) =
            [("http", 80), ("https", 443)].into_iter().find(|it| uri.scheme_str() == Some(it.0))?;
        let port = uri.port_u16().unwrap_or(usual_port);
        Some((scheme.to_owned(), uri.host()?.to_ascii_lowercase(), port))
    });
    origin.ok_or_else(|| {
        Error::analysis("a URI must start with http:// or https://, and have no login or query")
    })
}

impl Response {
    pub fn hiding(self, secrets: Vec<String>) -> Self {
        Self { secrets, ..self }
    }

    /// The body, if the request succeeded.
    pub fn body(&self) -> Result<&[u8]> {
        if (200..300).contains(&self.status) { Ok(&self.bytes) } else { Err(self.error()) }
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        // The parser's own message may quote a credential from the body.
        serde_json::from_slice(self.body()?).map_err(|_| {
            Error::data(format_args!(
                "{} did not answer as an Iceberg REST catalog does",
                self.server
            ))
        })
    }

    /// What the server says went wrong.
    pub fn error(&self) -> Error {
        let json: Json = serde_json::from_slice(&self.bytes).unwrap_or_default();
        let said = [&json["error"]["message"], &json["error_description"], &json["error"]];
        let said = said.into_iter().find_map(Json::as_str).unwrap_or("no reason was given");
        let secrets = self.secrets.iter().filter(|secret| !secret.is_empty());
        let said = secrets.fold(said.to_owned(), |text, secret| text.replace(secret, "(redacted)"));
        let kind = match self.status {
            CONFLICT => ErrorKind::Conflict,
            NOT_FOUND => ErrorKind::Analysis,
            _ => ErrorKind::Io,
        };
        Error::new(kind, format_args!("{} answered {}: {said}", self.server, self.status))
    }
}
