//! The entry point of every request: authentication, then routing.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use groundhog_views::Views;
use tower_service::Service;

use crate::access::Transport;
use crate::app::App;
use crate::cors::allow_any_origin;
use crate::error::{ApiError, Code};
use crate::handlers;
use crate::handlers::studio::{self, Studio};
use crate::paths::is_views_path;
use crate::request::{drain_and_reject, reject_and_close};
use crate::route::Routes;
use crate::settings::Settings;

/// The routes as they are served on the Unix socket, to call in process.
pub fn router(views: Views, settings: Settings) -> Router {
    let service = HttpService::new(views, settings);
    Router::new()
        .fallback(async move |request| service.handle_request(Transport::Unix, request).await)
}

#[derive(Clone)]
pub(crate) struct HttpService {
    pub app: Arc<App>,
    router: Router,
    studio: Studio,
}

impl HttpService {
    pub(crate) fn new(views: Views, settings: Settings) -> Self {
        let app = Arc::new(App::new(views, settings));
        let routes = Routes { app: app.clone(), router: Router::new(), mounted: Vec::new() };
        let routes = handlers::mount(routes);
        let studio = Studio::new(&routes.mounted);

        let no_path = || Code::NotFound.with_message("no route has this path; see /openapi.json");
        let no_method =
            || Code::MethodNotAllowed.with_message("this path takes the methods in Allow");
        let router = routes
            .router
            .fallback(move |request| drain_request_and_reject(request, no_path()))
            .method_not_allowed_fallback(move |request| {
                drain_request_and_reject(request, no_method())
            })
            // Until it has its state, a router builds a handler's service anew for each request.
            .with_state(());
        Self { app, router, studio }
    }

    pub(crate) async fn handle_request(
        &self,
        transport: Transport,
        mut request: Request,
    ) -> Response {
        let (is_views_api, preflight) =
            (is_views_path(request.uri().path()), is_preflight(&request));
        let is_studio = self.studio.matches(transport, &request);
        let response = match self.app.settings.access.identify(transport, &request, is_studio) {
            Ok(_) if preflight => StatusCode::NO_CONTENT.into_response(),
            Ok(_) if is_studio => {
                let mut response = studio::serve_file(&self.app, request).await;
                allow_any_origin(&mut response);
                response
            }
            Ok(principal) => {
                request.extensions_mut().insert(principal);
                // `tower-http`'s `CatchPanic` would box the body of every response again.
                match AssertUnwindSafe(self.router.clone().call(request)).catch_unwind().await {
                    Ok(Ok(response)) => response,
                    Err(_) => Code::InternalError
                        .with_message(
                            "the handler panicked, which is a bug; see the server's standard error",
                        )
                        .into_response(),
                }
            }
            Err(error) => drain_request_and_reject(request, error).await,
        };
        self.finish(response, is_views_api, preflight)
    }

    /// Rejects a request without routing it, and closes its connection.
    pub(crate) fn reject_request(&self, request: &Request, error: ApiError) -> Response {
        self.finish(
            reject_and_close(error),
            is_views_path(request.uri().path()),
            is_preflight(request),
        )
    }

    fn finish(&self, mut response: Response, is_views_api: bool, preflight: bool) -> Response {
        if is_views_api {
            ApiError::convert_to_views_format(&mut response);
        }
        if is_views_api || preflight {
            allow_any_origin(&mut response);
        }
        self.app.request_metrics.record_response(response.status());
        response
    }
}

fn is_preflight(request: &Request) -> bool {
    request.method() == Method::OPTIONS
}

async fn drain_request_and_reject(request: Request, error: ApiError) -> Response {
    let (head, body) = request.into_parts();
    drain_and_reject(&head, body, error).await
}
