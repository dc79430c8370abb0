//! What the embedding program chooses.

use groundhog_studio::Site;

use crate::access::Access;
use crate::limits::Limits;

/// How a log is served.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The tokens and their scopes.
    pub access: Access,
    /// The events in a replay page when the request names no `limit`.
    pub default_limit: usize,
    /// The largest `limit` that a request may name.
    pub max_limit: usize,
    /// The log's location, as health and stats report it.
    pub db_dir: String,
    /// The web page that TCP serves.
    pub studio: Site,
    /// The Studio's URL, as `/api/v1/server` reports it.
    pub studio_url: Option<String>,
    /// The limits on what clients consume.
    pub limits: Limits,
}

impl Default for Settings {
    fn default() -> Self {
        let (access, db_dir, studio, studio_url, limits) = Default::default();
        Self { access, default_limit: 1000, max_limit: 100_000, db_dir, studio, studio_url, limits }
    }
}
