//! `GET /metrics`.

use std::fmt;
use std::time::Duration;

use axum::http::{Method, StatusCode};
use axum::response::Response;
use prometheus_client::encoding::{EncodeMetric, MetricEncoder, NoLabelSet, prometheus_text};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::access::{RequiredPermission, Scope};
use crate::app::App;
use crate::error::{ApiError, Code};
use crate::limits::BodyClass;
use crate::paths::METRICS_PATH;
use crate::response;
use crate::route::{RequestContext, Route};
use crate::schema::Schema;

const PROMETHEUS: &str = "text/plain; version=0.0.4; charset=utf-8";

pub(super) static ROUTE: Route = Route {
    name: "metrics",
    method: Method::GET,
    path: METRICS_PATH,
    summary: "Read the metrics, in Prometheus's text format",
    permission: RequiredPermission::Scope(Scope::Read),
    parameters: &[],
    body: None,
    success: StatusCode::OK,
    responses: &[("text/plain", Schema::Text)],
    error_codes: &[],
};

pub(super) async fn handle(
    RequestContext { app, .. }: RequestContext,
) -> Result<Response, ApiError> {
    // `Log::stats` takes the writer's lock and queries the disk's free space.
    let shared = app.clone();
    let registry = app.limiters.monitoring.run(move || collect_metrics(&shared)).await;
    let mut text = String::new();
    prometheus_text::encode(&mut text, &registry)
        .map_err(|error| Code::InternalError.with_message(error))?;
    Ok(response::with_content_type(PROMETHEUS, text))
}

fn collect_metrics(app: &App) -> Registry {
    let mut registry = Registry::with_prefix("groundhog");
    let (stats, followers) = (app.log.stats(), app.followers.positions());
    let events = app.log.reader().snapshot().head().count;
    let lag = followers.iter().min().map_or(0, |slowest| events - slowest.0);

    for (name, help, count) in [
        ("appended_batches", "Batches committed since the start", stats.appended_batches),
        ("appended_events", "Events committed since the start", stats.appended_events),
        ("appended_bytes", "Bytes committed since the start", stats.appended_bytes),
    ] {
        registry.register(name, help, ConstCounter::new(count));
    }
    let free =
        stats.free_bytes.map(|bytes| ("disk_free_bytes", "Free space on the log's disk", bytes));
    let gauges = [
        ("events", "Durable events in the log", events),
        ("sealed_events", "Events in sealed segments", stats.sealed.0),
        ("writer_poisoned", "1 once the writer has stopped", app.log.failure().is_some().into()),
        ("damage_reports", "Corrupt locations found since the start", stats.damage.len() as u64),
        (
            "pending_writes",
            "Writes received that have no response yet",
            app.limiters.get_admission(BodyClass::Write).get_pending_count() as u64,
        ),
        ("queued_batches", "Batches waiting for a flush", stats.queued_batches),
        ("queued_bytes", "Bytes waiting for a flush", stats.queued_bytes),
        ("followers", "Open follow responses", followers.len() as u64),
        ("follower_lag_events", "How far the slowest follower is behind", lag),
        ("tails", "Open WebSocket tails", app.limiters.websockets.get_used_count() as u64),
        (
            "pending_queries",
            "Queries that run or wait",
            app.limiters.pending_queries.get_used_count() as u64,
        ),
        ("segments", "Sealed segments", stats.segments),
        ("segment_bytes", "Size of the sealed segments", stats.segment_bytes),
        ("indexes", "Index files", stats.indexes),
        ("index_bytes", "Size of the index files", stats.index_bytes),
        ("tail_bytes", "Size of the events not sealed yet", stats.tail_bytes),
        (
            "disk_min_free_bytes",
            "Free space below which appends are rejected",
            stats.min_free_bytes,
        ),
    ];
    for (name, help, value) in gauges.into_iter().chain(free) {
        registry.register(name, help, ConstGauge::new(i64::try_from(value).unwrap_or(i64::MAX)));
    }
    if let Some(time) = app.log.staleness() {
        let help = "Time since this replica last reached its bucket";
        registry.register("replica_staleness_seconds", help, ConstGauge::new(time.as_secs_f64()));
    }
    let seconds =
        |bound: Duration| if bound == Duration::MAX { f64::INFINITY } else { bound.as_secs_f64() };
    let flushes = Flushes {
        total_seconds: stats.flushes.total.as_secs_f64(),
        buckets: stats.flushes.buckets().map(|(bound, count)| (seconds(bound), count)).collect(),
    };
    registry.register("flush_seconds", "Time to write and sync a group of batches", flushes);
    app.request_metrics.register(&mut registry);
    registry
}

/// A histogram that the store has filled.
#[derive(Debug)]
struct Flushes {
    total_seconds: f64,
    buckets: Vec<(f64, u64)>,
}

impl EncodeMetric for Flushes {
    fn encode(&self, mut encoder: MetricEncoder<'_>) -> fmt::Result {
        let count = self.buckets.iter().map(|(_, count)| count).sum();
        encoder.encode_histogram::<NoLabelSet>(self.total_seconds, count, &self.buckets, None)
    }

    fn metric_type(&self) -> MetricType {
        MetricType::Histogram
    }
}
