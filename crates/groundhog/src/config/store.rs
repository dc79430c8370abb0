//! The settings for a log that is kept in a bucket.

use std::path::Path;

use groundhog_bucket::Address;

const SCHEME: &str = "s3://";

/// The bucket and the prefix in `s3://BUCKET/PREFIX`, where the prefix may be empty.
pub(super) fn split_url(url: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = url.split_at_checked(SCHEME.len())?;
    let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
    let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_');
    let is_name =
        bucket.starts_with(|c: char| c.is_ascii_alphanumeric()) && bucket.chars().all(allowed);
    (scheme.eq_ignore_ascii_case(SCHEME) && is_name).then_some((bucket, prefix))
}

pub(super) fn url(bucket: &str) -> String {
    format!("{SCHEME}{bucket}")
}

/// The name of the directory for a bucket's locks and caches, which no prefix can have. Stores at
/// different endpoints get different ones, so that a command never finds another log's server.
pub(super) fn directory(bucket: &str) -> impl AsRef<Path> {
    let address = Address::from_env(bucket, "");
    let host = address.endpoint().map(|url| url.rsplit(['@']).next().unwrap_or(url));
    let host = host.map(|host| host.split_once("://").map_or(host, |(_, host)| host));
    let plain = |host: &str| {
        host.trim_end_matches('/').replace(|c: char| !c.is_alphanumeric() && c != '.', "-")
    };
    format!("@{bucket}{}", host.map(|host| format!("@{}", plain(host))).unwrap_or_default())
}
