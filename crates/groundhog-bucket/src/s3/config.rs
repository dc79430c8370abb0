//! The S3 client's configuration: bucket, prefix, endpoint and credentials.

use std::collections::HashMap;

use groundhog_store::StorageError;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::{ClientOptions, RetryConfig};
use reqwest::Url;

use super::response::Connector;

/// With any complete set of these, the client library does not need the instance metadata service.
const CREDENTIALS: [&[&str]; 4] = [
    &["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
    &["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"],
    &["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"],
    &["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"],
];
/// In order of precedence.
const ENDPOINTS: [&str; 3] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];

/// A prefix in a bucket, and its connection settings. It has no `Debug`, because it holds secrets.
#[derive(Clone)]
pub struct Address {
    /// The bucket's name.
    pub bucket: String,
    /// The log's key prefix, without a leading or trailing slash.
    pub prefix: String,
    /// The standard `AWS_*` variables, for the credentials, the region and the endpoint.
    pub variables: HashMap<String, String>,
    /// Whether to query the instance metadata service if the variables have no credentials.
    pub instance_credentials: bool,
}

impl Address {
    /// Reads the variables from the environment, and trims whitespace. An empty one counts as
    /// unset.
    pub fn from_env(bucket: &str, prefix: &str) -> Self {
        let text = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.to_str()?.trim().to_owned()))
        });
        let variables =
            text.filter(|(name, value)| name.starts_with("AWS_") && !value.is_empty()).collect();
        Self {
            bucket: bucket.into(),
            prefix: prefix.into(),
            variables,
            instance_credentials: false,
        }
    }

    /// The store's URL, unless it is Amazon's own.
    pub fn endpoint(&self) -> Option<&str> {
        ENDPOINTS.iter().find_map(|name| self.variables.get(*name)).map(String::as_str)
    }

    pub(super) fn client(&self) -> Result<AmazonS3, StorageError> {
        let is_set = |name: &&str| self.variables.contains_key(*name);
        if !self.instance_credentials && !CREDENTIALS.iter().any(|set| set.iter().all(is_set)) {
            let message =
                "there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
            return Err(StorageError::Rejected(message.into()));
        }
        // The library puts these in headers, and panics on an invalid header value.
        let is_invalid = |(_, value): &(&String, &String)| value.contains(char::is_control);
        if let Some((name, _)) = self.variables.iter().find(is_invalid) {
            return Err(StorageError::Rejected(format!(
                "{name} has a line break or a control character"
            )));
        }
        // The connector sets a timeout that depends on each request's size.
        let options = ClientOptions::new().with_timeout_disabled();
        let mut builder = AmazonS3Builder::new().with_client_options(options);
        // In order, so that AWS_REGION comes after AWS_DEFAULT_REGION.
        let mut variables: Vec<_> = self.variables.iter().collect();
        variables.sort();
        for (name, value) in variables {
            if let Ok(key) = name.to_ascii_lowercase().parse() {
                builder = builder.with_config(key, value);
            }
        }
        if let Some(endpoint) = self.endpoint() {
            let url = plain_url(endpoint).ok_or_else(|| {
                let message =
                    "AWS_ENDPOINT_URL must be a URL like https://host:9000, with no keys in it";
                StorageError::Rejected(message.into())
            })?;
            // This key takes precedence over the others, which the library would use unvalidated.
            builder = builder.with_config(AmazonS3ConfigKey::S3Endpoint, url.as_str());
            builder = builder.with_allow_http(url.scheme() == "http");
        }
        // It fails only if the program has already installed a provider, which also works.
        #[expect(
            deprecated,
            reason = "for want of post-quantum key exchange, which S3 does not need"
        )]
        rustls::crypto::ring::default_provider().install_default().ok();
        builder
            .with_bucket_name(&self.bucket)
            .with_http_connector(Connector)
            // `RetryingClient` implements the retries.
            .with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() })
            .build()
            .map_err(|error| StorageError::Rejected(error.to_string()))
    }
}

fn plain_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    (url.as_str() == url.origin().ascii_serialization() + url.path()).then_some(url)
}
