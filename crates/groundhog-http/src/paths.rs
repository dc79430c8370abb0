//! The paths whose requests are authenticated, checked or rendered differently from the others.

pub(crate) const HEALTH_PATH: &str = "/healthz";
pub(crate) const METRICS_PATH: &str = "/metrics";

/// Whether `path` is in the views API, which has its own tokens, headers and error format.
pub(crate) fn is_views_path(path: &str) -> bool {
    path.starts_with("/api/")
}

/// Whether `path` reports on the server, and so stays available after the writer is fenced.
pub(crate) fn is_monitoring_path(path: &str) -> bool {
    [HEALTH_PATH, METRICS_PATH].contains(&path)
}
