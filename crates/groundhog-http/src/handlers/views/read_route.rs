//! The declaration that the `GET` routes of the views API share.

use axum::http::{Method, StatusCode};

use crate::access::{RequiredPermission, Scope};
use crate::error::Code;
use crate::request::Parameter;
use crate::route::Route;
use crate::schema::Schema;

/// A `GET` route that needs the `read` scope.
pub(super) const fn declare_read_route(
    name: &'static str,
    path: &'static str,
    summary: &'static str,
    parameters: &'static [Parameter],
    responses: &'static [(&'static str, Schema)],
) -> Route {
    Route {
        name,
        method: Method::GET,
        path,
        summary,
        permission: RequiredPermission::Scope(Scope::Read),
        parameters,
        body: None,
        success: StatusCode::OK,
        responses,
        error_codes: &[Code::UnknownTenant],
    }
}
