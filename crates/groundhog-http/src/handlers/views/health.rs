//! Health and stats. In these responses `wal` is the unsealed tail, and a page is 4 KiB.

use std::time::Duration;

use axum::response::Response;
use groundhog_domain::store::{CorruptionReport, Stats};
use groundhog_views::DEFAULT_TENANT;
use serde_json::json;

use super::read_route::declare_read_route;
use super::target;
use crate::app::App;
use crate::error::ApiError;
use crate::response::{self, JSON};
use crate::route::{RequestContext, Route};
use crate::schema::{Schema, View};

const PAGE_BYTES: u64 = 4096;

pub(super) static LIVENESS: Route = declare_read_route(
    "liveness",
    "/api/v1/health",
    "Check that the writer is running",
    &[],
    &[(JSON, Schema::View(View::Liveness))],
);

pub(super) async fn get_liveness(
    RequestContext { app, head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    target::parse_parameters(&head, &LIVENESS)?;
    match app.log.failure() {
        None => Ok(response::from_json(&json!({"ok": true, "tenant": DEFAULT_TENANT}))),
        Some(failure) => Err(failure.into()),
    }
}

pub(super) static DETAIL: Route = declare_read_route(
    "health_detail",
    "/api/v1/health/detail",
    "Read the damage found, the size of the tail, and the times of recovery and syncs",
    &[],
    &[(JSON, Schema::View(View::HealthDetail))],
);

pub(super) async fn get_detail(
    RequestContext { app, head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    target::parse_parameters(&head, &DETAIL)?;
    let (stats, recovery) = (read_stats(&app).await, app.log.recovery());
    let report = |CorruptionReport { damage, count, last_seen }: &CorruptionReport| {
        let seconds = last_seen.millis().div_euclid(1000);
        json!({"identity": damage.to_string(), "count": count, "last_seen_unix_secs": seconds})
    };
    let bucket = |(bound, count): (Duration, u64)| {
        let bound = (bound != Duration::MAX).then(|| to_micros(bound));
        json!({"le_micros": bound, "count": count})
    };
    Ok(response::from_json(&json!({
        "ok": stats.damage.is_empty() && app.log.failure().is_none(),
        "corruption": {
            "total": count_corruptions(&stats),
            "reports": stats.damage.iter().map(report).collect::<Vec<_>>(),
        },
        "wal": {
            "current_lsn": app.log.reader().snapshot().head().count,
            "checkpoint_lsn": stats.sealed.0,
            "lag_bytes": stats.tail_bytes,
            "bytes": stats.tail_bytes,
        },
        "recovery": {
            "replayed_frames": recovery.map_or(0, |recovery| recovery.replayed_groups),
            "open_micros": recovery.map_or(0, |recovery| to_micros(recovery.time)),
        },
        "fsync": {
            "count": stats.flushes.count,
            "max_micros": to_micros(stats.flushes.max),
            "total_micros": to_micros(stats.flushes.total),
            "buckets": stats.flushes.buckets().map(bucket).collect::<Vec<_>>(),
        },
        "page_count": count_pages(&stats),
        "db_dir": app.settings.db_dir,
    })))
}

pub(super) static STATS: Route = declare_read_route(
    "stats",
    "/api/v1/stats",
    "Read the size of the log",
    &[],
    &[(JSON, Schema::View(View::Stats))],
);

pub(super) async fn get_stats(
    RequestContext { app, head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    target::parse_parameters(&head, &STATS)?;
    let stats = read_stats(&app).await;
    Ok(response::from_json(&json!({
        "page_count": count_pages(&stats),
        "wal_bytes": stats.tail_bytes,
        "checkpoint_lsn": stats.sealed.0,
        "corruption_count": count_corruptions(&stats),
        "db_dir": app.settings.db_dir,
    })))
}

/// Uses the monitoring limiter, so it responds when every class of read is saturated.
async fn read_stats(app: &App) -> Stats {
    let log = app.log.clone();
    app.limiters.monitoring.run(move || log.stats()).await
}

fn count_pages(stats: &Stats) -> u64 {
    (stats.segment_bytes + stats.tail_bytes).div_ceil(PAGE_BYTES)
}

fn count_corruptions(stats: &Stats) -> u64 {
    stats.damage.iter().map(|report| report.count).sum()
}

fn to_micros(time: Duration) -> u64 {
    time.as_micros() as u64
}
