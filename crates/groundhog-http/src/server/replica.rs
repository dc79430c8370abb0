//! Cache invalidation on a replica. On a writer, the erasure's handler does this.

use std::sync::Arc;

use groundhog_domain::Erasure;
use groundhog_domain::store::Position;
use groundhog_views::Error;

use crate::app::App;
use crate::limits::run_blocking;

/// Purges cached payloads after each erasure. Reads check the erasure epoch, so no stale payload is
/// served before the purge.
pub(super) async fn purge_caches_after_erasures(app: Arc<App>) {
    let mut seen = Position(0);
    while app.log.reader().changed(seen).await.is_ok() {
        let (app, log) = (app.clone(), app.log.reader().snapshot());
        let after = std::mem::replace(&mut seen, log.head().position());
        let clear = move || -> Result<(), Error> {
            if Erasure::latest(&log, after).is_ok_and(|erasure| erasure.is_none()) {
                return Ok(());
            }
            app.purge_rendered_events();
            app.views.notice_erasures()
        };
        if let Err(error) = run_blocking(clear).await {
            tracing::warn!("the views' files from before an erasure may be left: {error}");
        }
    }
}
