//! Groundhog over HTTP: the `/v1`, `/events` and `/api/v1` routes, the Studio's files, and
//! their access rules and listeners.
//!
//! ```
//! use axum::body::Body;
//! use axum::http::Request;
//! use groundhog_domain::{Log, store::Options};
//! use groundhog_http::{Settings, router};
//! use groundhog_views::{STATE_DIR, Views};
//! use tower::ServiceExt;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let dir = tempfile::tempdir()?;
//! let log = Log::open_or_create(dir.path().join("log"), Options::default())?;
//! let views = Views::open(log.clone(), dir.path().join("log").join(STATE_DIR), None);
//! let event = Body::from(r#"{"source": "shop", "payload": {"total": 19.90}}"#);
//! let request = Request::post("/events").body(event)?;
//!
//! let response = router(views, Settings::default()).oneshot(request).await?;
//! assert_eq!(response.status(), 201);
//! assert_eq!(log.reader().snapshot().head().count, 1);
//! # Ok(())
//! # }
//! ```
//!
//! # Guarantees
//!
//! - The token is checked before routing, and a route cannot be mounted without declaring its permission.
//! - A request that gets a 4xx wrote nothing, except for the steps that a script's error lists.
//!   A write's response is sent only once it is durable.
//! - The connections, memory and time that clients can take up are bounded by [`Limits`].
//! - Ops, appends and health checks have their own limiters, which no read uses.
//! - A follower or a tail never skips or repeats an event, and never blocks the writer.
//! - Only a query of a few rows runs on the threads that serve appends. Any other query runs
//!   apart, and stops when its client leaves.
//!
//! The crate knows nothing of files, and decides no rule of the log: a handler parses, calls
//! `groundhog-domain` or `groundhog-views`, and renders.

mod access;
mod app;
mod commit;
mod cors;
mod disconnect;
mod error;
mod follower_registry;
mod handlers;
mod limits;
mod paths;
mod read;
mod repoll;
mod request;
mod request_metrics;
mod response;
mod route;
mod schema;
mod server;
mod service;
mod settings;

pub use access::{Access, NamedToken, Scope, Secret};
pub use limits::Limits;
pub use server::{Listener, serve};
pub use service::router;
pub use settings::Settings;
