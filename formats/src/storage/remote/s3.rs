//! Sets up the client of a bucket from the options and the `AWS_` variables.

use std::collections::HashMap;
use std::env;
use std::sync::Arc;
use std::time::Duration;

use firesteel_core::{Error, Result};
use jiff::SignedDuration;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::{ClientConfigKey, ClientOptions};
use url::Url;

use super::Remote;
use super::idle::IdleTimeout;
use crate::storage::Store;
use crate::storage::locator::S3Options;

const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

type Config = HashMap<Key, String>;

pub(in crate::storage) fn open(origin: &str, options: &S3Options) -> Result<Arc<dyn Store>> {
    let within = |error: Error| error.within(format_args!("cannot reach {origin}"));
    let builder = builder(options).map_err(within)?.with_url(origin);
    Remote::open(origin, async move { builder.build() })
}

fn builder(options: &S3Options) -> Result<AmazonS3Builder> {
    let mut config = environment();
    // Keys come first, while `config` still has the environment's endpoint.
    set_keys(&mut config, options)?;
    config.extend(options.region.clone().map(|region| (Key::Region, region)));
    set_endpoint(&mut config, options)?;

    // The client's own limit is on a whole request, however steadily its bytes flow.
    let builder = AmazonS3Builder::new()
        .with_client_options(ClientOptions::new().with_timeout_disabled())
        .with_http_connector(IdleTimeout(idle_timeout(options)?));
    Ok(config.into_iter().fold(builder, |builder, (key, value)| builder.with_config(key, value)))
}

fn environment() -> Config {
    let setting = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        let name = name.to_str().filter(|name| name.starts_with("AWS_"))?;
        let value = value.to_str().map(str::trim).filter(|value| !value.is_empty())?;
        Some((name.to_ascii_lowercase().parse().ok()?, value.to_owned()))
    };
    env::vars_os().filter_map(setting).collect()
}

/// Credentials come either all from the options or all from the environment.
fn set_keys(config: &mut Config, options: &S3Options) -> Result<()> {
    match (&options.access_key, &options.secret_key, &options.session_token) {
        (None, None, None) => Ok(()),
        _ if options.are_keys_withheld() => check_worker_credentials(config, options),
        (Some(access_key), Some(secret_key), token) => {
            // The client prefers a pair of keys to a web identity, a container's role and a machine's.
            config.retain(|key, _| !matches!(key, Key::Token | Key::SkipSignature));
            config.insert(Key::AccessKeyId, access_key.clone());
            config.insert(Key::SecretAccessKey, secret_key.clone());
            config.extend(token.clone().map(|token| (Key::Token, token)));
            Ok(())
        }
        _ => Err(Error::analysis(
            "credentials in options need both `fs.s3a.access.key` and `fs.s3a.secret.key`; they \
             are never completed from the environment",
        )),
    }
}

/// An endpoint that was given with its own keys must not be sent a worker's other credentials.
fn check_worker_credentials(config: &Config, options: &S3Options) -> Result<()> {
    let Some(endpoint) = &options.endpoint else { return Ok(()) };
    let has_same_key =
        config.get(&Key::AccessKeyId).is_some_and(|key| options.is_withheld_key(key));
    if has_same_key || configured_endpoint(config).map(to_url) == Some(to_url(endpoint)) {
        return Ok(());
    }
    Err(Error::analysis(
        "keys in options stay on the driver that was given them, and this process's own credentials \
         are not for `fs.s3a.endpoint`; give it the same AWS_ACCESS_KEY_ID and \
         AWS_SECRET_ACCESS_KEY, or that endpoint in AWS_ENDPOINT_URL",
    ))
}

fn configured_endpoint(config: &Config) -> Option<&str> {
    config.get(&Key::S3Endpoint).or(config.get(&Key::Endpoint)).map(String::as_str)
}

fn set_endpoint(config: &mut Config, options: &S3Options) -> Result<()> {
    let Some(url) = options.endpoint.as_deref().or(configured_endpoint(config)).map(to_url) else {
        return Ok(());
    };
    let is_valid = Url::parse(&url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    if !is_valid || url.contains(['@', '?', '#', ' ']) {
        // It is not shown, as it may hold a password.
        return Err(Error::analysis(
            "the endpoint (`fs.s3a.endpoint` or AWS_ENDPOINT_URL) must be such as \
             https://host:9000, with no user or query",
        ));
    }
    if options.endpoint.is_some() && url.starts_with("http://") {
        config.insert(Key::Client(ClientConfigKey::AllowHttp), true.to_string());
    }
    config.insert(Key::S3Endpoint, url);
    Ok(())
}

/// As in Hadoop, an endpoint with no scheme is reached by HTTPS.
fn to_url(endpoint: &str) -> String {
    let (scheme, rest) = endpoint.split_once("://").unwrap_or(("https", endpoint));
    format!("{}://{}", scheme.to_ascii_lowercase(), rest.trim_end_matches('/'))
}

fn idle_timeout(options: &S3Options) -> Result<Duration> {
    let Some(text) = &options.idle_timeout else { return Ok(IDLE_TIMEOUT) };
    let with_unit = || text.parse::<SignedDuration>().ok()?.try_into().ok();
    let timeout = text.parse().ok().map(Duration::from_millis).or_else(with_unit);
    timeout.filter(|timeout| !timeout.is_zero()).ok_or_else(|| {
        Error::analysis(format!(
            "the option `fs.s3a.connection.timeout` must be milliseconds or such as 90s, not '{text}'"
        ))
    })
}
