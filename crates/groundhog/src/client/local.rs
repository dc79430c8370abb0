//! The server's own routes, run in this process on a log that has no server.

use axum::Router;
use axum::body::Body;
use axum::http::{Request, Response};
use groundhog_domain::Log;
use groundhog_domain::store::Replica;
use groundhog_views::{SchemaFile, Views};
use tempfile::TempDir;
use tower::ServiceExt;

use super::ApiRequest;
use crate::config::Config;
use crate::error::CliError;
use crate::{owner, shutdown};

pub(super) struct Local {
    router: Router,
    views: Views,
    /// Stands in for the views' directory in another user's log, which even a read may add to.
    _temp_dir: Option<TempDir>,
}

impl Local {
    /// Only one for a `request` that writes takes the lock, so a server may start beside any other.
    pub(super) fn open(
        config: &Config,
        schema: Option<SchemaFile>,
        request: &ApiRequest,
    ) -> Result<Self, CliError> {
        // A query keeps values from payloads, and only in the log does an erasure find them.
        if request.writes() || request.path.starts_with("/api/") {
            owner::check(&config.location.log_dir())?;
        }
        let open = if request.writes() { Log::open } else { Log::open_to_read };
        let log = open(config.location.log_dir(), config.options())?;
        Self::from_log(log, config, schema)
    }

    /// Follows a log in a bucket, with no lock.
    pub(super) fn open_replica(config: &Config) -> Result<Self, CliError> {
        let replica = Replica::open_unlocked(config.location.log_dir(), config.options())?;
        Self::from_log(Log::following(replica), config, None)
    }

    fn from_log(log: Log, config: &Config, schema: Option<SchemaFile>) -> Result<Self, CliError> {
        let temp_dir = owner::find_other_owner(&config.location.log_dir()).map(|_| TempDir::new());
        let temp_dir = temp_dir.transpose().map_err(CliError::operational)?;
        let dir = temp_dir.as_ref().map_or(config.location.views_dir(), |dir| dir.path().into());
        let views = Views::open(log, dir, schema);
        let router = groundhog_http::router(views.clone(), config.http_settings());
        Ok(Self { router, views, _temp_dir: temp_dir })
    }

    pub(super) async fn start_request(&self, request: Request<Body>) -> Response<Body> {
        let Ok(response) = self.router.clone().oneshot(request).await;
        response
    }

    pub(super) fn close(self) -> Result<(), CliError> {
        shutdown::close(&self.views)
    }
}
