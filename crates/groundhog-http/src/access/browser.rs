//! Rejects cross-origin browser requests to a server on loopback with no token.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::Method;
use axum::http::header::{CONTENT_TYPE, HOST, ORIGIN};
use axum::http::uri::Authority;

use crate::error::{ApiError, Code};
use crate::request::{get_single_header, json_required_error};

pub(super) fn reject_foreign_page(request: &Request) -> Result<(), ApiError> {
    let headers = request.headers();
    // A page whose own name was made to resolve to loopback still sends that name.
    let host =
        get_single_header(headers, HOST).filter(|host| is_loopback(host)).ok_or_else(|| {
            Code::Forbidden
                .with_message("with no token set, Host must be localhost or a loopback address")
        })?;
    let own = |origin: &[u8]| {
        origin.strip_prefix(b"http://").is_some_and(|origin| origin.eq_ignore_ascii_case(host))
    };
    if !headers.get_all(ORIGIN).iter().all(|origin| own(origin.as_bytes())) {
        return Err(Code::Forbidden.with_message("with no token set, a foreign Origin is refused"));
    }
    // A POST with no `Content-Type` needs no preflight. Every route rejects the other media types
    // that need none.
    if request.method() == Method::POST && !headers.contains_key(CONTENT_TYPE) {
        return Err(json_required_error());
    }
    Ok(())
}

fn is_loopback(host: &[u8]) -> bool {
    Authority::try_from(host).is_ok_and(|authority| {
        let name = authority.host();
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        let local = address.is_ok_and(|address| address.to_canonical().is_loopback());
        !host.contains(&b'@') && (local || name.eq_ignore_ascii_case("localhost"))
    })
}
