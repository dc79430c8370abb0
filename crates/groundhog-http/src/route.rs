//! Route declarations, and the checks that run before every handler.
//!
//! The router, the checks and the OpenAPI document are all derived from the declarations.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};

use crate::access::{Principal, RequiredPermission};
use crate::app::App;
use crate::error::{ApiError, Code};
use crate::limits::BodyClass;
use crate::paths::{is_monitoring_path, is_views_path};
use crate::request::{Parameter, RequestBody, check_encoding, check_media_type, drain_and_reject};
use crate::schema::Schema;

pub(crate) struct Route {
    /// Its operation ID, and its label in the metrics.
    pub name: &'static str,
    pub method: Method,
    pub path: &'static str,
    pub summary: &'static str,
    pub permission: RequiredPermission,
    pub parameters: &'static [Parameter],
    pub body: Option<JsonBody>,
    pub success: StatusCode,
    /// The media types of a successful response.
    pub responses: &'static [(&'static str, Schema)],
    /// Its error codes, beyond those of every route and of every body.
    pub error_codes: &'static [Code],
}

pub(crate) struct JsonBody {
    pub schema: Schema,
    pub max_bytes: usize,
    pub required: bool,
    pub class: BodyClass,
}

/// A request that has passed its route's checks.
pub(crate) struct RequestContext {
    pub app: Arc<App>,
    pub principal: Principal,
    pub head: Parts,
    /// Empty on a route that takes no body.
    pub body: RequestBody,
}

/// The routes mounted so far.
pub(crate) struct Routes {
    pub app: Arc<App>,
    pub router: Router,
    pub mounted: Vec<&'static Route>,
}

impl Routes {
    pub(crate) fn mount<H, F>(mut self, route: &'static Route, handler: H) -> Self
    where
        H: Fn(RequestContext) -> F + Clone + Send + Sync + 'static,
        F: Future<Output = Result<Response, ApiError>> + Send,
    {
        let (app, latency) =
            (self.app.clone(), self.app.request_metrics.get_latency_histogram(route.name));
        let serve = move |request: Request| async move {
            let started = Instant::now();
            let (head, mut body) = request.into_parts();
            let response = match accept(&app, route, &head, &mut body).await {
                Ok((principal, body)) => {
                    match handler(RequestContext { app, principal, head, body }).await {
                        Ok(response) if response.status().is_informational() => response,
                        Ok(response) => (route.success, response).into_response(),
                        Err(error) => error.into_response(),
                    }
                }
                Err(error) => drain_and_reject(&head, body, error).await,
            };
            latency.observe(started.elapsed().as_secs_f64());
            response
        };
        let method = MethodFilter::try_from(route.method.clone()).expect("a standard method");
        self.router = self.router.route(route.path, on(method, serve));
        self.mounted.push(route);
        self
    }
}

async fn accept(
    app: &App,
    route: &Route,
    head: &Parts,
    body: &mut Body,
) -> Result<(Principal, RequestBody), ApiError> {
    let principal = head.extensions.get().copied().unwrap_or(Principal::Anonymous);
    app.settings.access.authorize(principal, route.permission)?;
    if app.log.is_fenced() && !is_monitoring_path(route.path) {
        return Err(Code::WriterPoisoned
            .with_message("another writer has taken this log over; go to that one"));
    }
    let Some(JsonBody { max_bytes, class, .. }) = route.body else {
        return Ok((principal, RequestBody::require_empty(body)?));
    };
    check_encoding(&head.headers)?;
    // A query may be plain text, and its URL may hold its token and its pin.
    if !is_views_path(route.path) {
        check_media_type(&head.headers)?;
        if head.uri.query().is_some_and(|query| !query.is_empty()) {
            return Err(Code::InvalidRequest.with_message("this route takes no query parameters"));
        }
    }
    let (admission, max_lag) =
        (app.limiters.get_admission(class), app.settings.limits.body_timeout);
    Ok((principal, RequestBody::receive(admission, body, max_bytes, max_lag).await?))
}
