//! Request and connection metrics. No label contains client input.

use axum::http::StatusCode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub(crate) struct RequestMetrics {
    latency: Family<[(&'static str, &'static str); 1], Histogram>,
    responses: Family<[(&'static str, u16); 1], Counter>,
    connections: Gauge,
}

/// Counts as an open connection until it is dropped.
pub(crate) struct OpenConnection<'a>(&'a Gauge);

impl Default for RequestMetrics {
    fn default() -> Self {
        Self {
            latency: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.000_062_5, 4.0, 10))
            }),
            responses: Family::default(),
            connections: Gauge::default(),
        }
    }
}

impl RequestMetrics {
    pub(crate) fn get_latency_histogram(&self, route_name: &'static str) -> Histogram {
        self.latency.get_or_create_owned(&[("route", route_name)])
    }

    pub(crate) fn record_response(&self, status: StatusCode) {
        self.responses.get_or_create(&[("status", status.as_u16())]).inc();
    }

    pub(crate) fn track_connection(&self) -> OpenConnection<'_> {
        self.connections.inc();
        OpenConnection(&self.connections)
    }

    pub(crate) fn register(&self, registry: &mut Registry) {
        let help = "Time from a request's headers to the start of its response";
        registry.register("request_seconds", help, self.latency.clone());
        registry.register("responses", "Responses by status", self.responses.clone());
        registry.register("connections", "Open connections", self.connections.clone());
    }
}

impl Drop for OpenConnection<'_> {
    fn drop(&mut self) {
        self.0.dec();
    }
}
