//! A request, and the rights by which its token is chosen.

use axum::body::{Body, Bytes};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use axum::http::{Method, Request};
use groundhog_domain::store::SourceName;
use groundhog_http::Scope;

use crate::config::Config;
use crate::error::CliError;

pub(crate) struct ApiRequest {
    pub method: Method,
    pub path: String,
    /// JSON, or nothing.
    pub body: Bytes,
    pub scopes: Vec<Scope>,
    pub appends_to: Option<SourceName>,
    /// It needs its scopes, and yet changes nothing.
    pub is_read_only: bool,
}

impl ApiRequest {
    pub(crate) fn new(method: Method, path: impl Into<String>, scope: Scope) -> Self {
        let (path, scopes) = (path.into(), vec![scope]);
        Self { method, path, body: Bytes::new(), scopes, appends_to: None, is_read_only: false }
    }

    pub(crate) fn get(path: impl Into<String>) -> Self {
        Self::new(Method::GET, path, Scope::Read)
    }

    pub(crate) fn writes(&self) -> bool {
        self.scopes != [Scope::Read] && !self.is_read_only
    }

    pub(super) fn to_http(&self, config: &Config) -> Result<Request<Body>, CliError> {
        let request = Request::builder().method(&self.method).uri(&self.path);
        let mut request = request.header(HOST, "ground").header(CONTENT_TYPE, "application/json");
        if let Some(token) = config.tokens.select_token(&self.scopes, self.appends_to.as_ref()) {
            request = request.header(AUTHORIZATION, format!("Bearer {token}"));
        }
        request.body(self.body.clone().into()).map_err(CliError::operational)
    }
}

pub(crate) fn url_encode(text: &str) -> impl std::fmt::Display {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC)
}
