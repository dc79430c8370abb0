//! Authentication and authorization.

mod browser;
mod secret;

use std::borrow::Cow;
use std::net::SocketAddr;

use axum::extract::Request;
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, Method};
use groundhog_domain::store::SourceName;
pub use secret::Secret;

use crate::error::{ApiError, Code};
use crate::paths::{HEALTH_PATH, is_views_path};
use crate::request::{get_parameter_values, get_single_header};

/// The tokens of a server. With none, every client has all scopes, except that `/api/*` on TCP
/// needs the [`link_token`](Self::link_token).
#[derive(Debug, Clone, Default)]
pub struct Access {
    /// The token that may do everything.
    pub token: Option<Secret>,
    /// Tokens with limited rights.
    pub tokens: Vec<NamedToken>,
    /// The token that `/api/*` requires on TCP when no other is configured. It is valid nowhere
    /// else.
    pub link_token: Option<Secret>,
}

/// A token with limited rights.
#[derive(Debug, Clone)]
pub struct NamedToken {
    /// The token's name in error messages.
    pub name: String,
    /// What its holder sends.
    pub token: Secret,
    /// What it may do. No scope implies another.
    pub scopes: Vec<Scope>,
    /// The sources that it may append to, or `None` for all.
    pub sources: Option<Vec<SourceName>>,
}

/// A kind of thing that a token may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Read the whole log, its views and the metrics.
    Read,
    /// Append events, and with `Read`, run queries that write.
    Append,
    /// Retire sources, seal, and change tenants.
    Admin,
}

impl Scope {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Append => "append",
            Self::Admin => "admin",
        }
    }
}

/// The permission that a route requires.
#[derive(Clone, Copy)]
pub(crate) enum RequiredPermission {
    /// Any principal that [`Access::identify`] accepts.
    NoScope,
    Scope(Scope),
}

/// The kind of listener that a request came through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Transport {
    Unix,
    Tcp,
}

/// The authenticated identity of a request.
#[derive(Clone, Copy)]
pub(crate) enum Principal {
    Owner,
    /// An index into [`Access::tokens`].
    Named(usize),
    /// A request with no valid token, to a public path.
    Anonymous,
}

impl Access {
    /// Whether TCP may be served on `address`: with no token, only on loopback.
    pub fn allows_address(&self, address: SocketAddr) -> bool {
        self.has_tokens() || address.ip().to_canonical().is_loopback()
    }

    /// Whether every request needs a token.
    pub fn has_tokens(&self) -> bool {
        self.token.is_some() || !self.tokens.is_empty()
    }

    /// Authenticates a request before routing. The Studio's files need no token, since the token is
    /// entered in that page.
    pub(crate) fn identify(
        &self,
        transport: Transport,
        request: &Request,
        is_studio: bool,
    ) -> Result<Principal, ApiError> {
        let (on_tcp, path) = (transport == Transport::Tcp, request.uri().path());
        let is_views_api = is_views_path(path);
        if on_tcp && request.method() == Method::OPTIONS {
            return Ok(Principal::Anonymous);
        }
        let mut offered = parse_bearer_token(request.headers())
            .into_iter()
            .chain(is_views_api.then(|| parse_views_tokens(request)).into_iter().flatten());
        let principal = if self.has_tokens() {
            let public = is_studio || (on_tcp && path == HEALTH_PATH);
            offered
                .find_map(|token| self.find_principal(&token))
                .or(public.then_some(Principal::Anonymous))
        } else if on_tcp && is_views_api {
            // CORS allows any origin on these routes, so they always require a token.
            let link = self.link_token.as_ref();
            link.filter(|link| offered.any(|token| link.matches(&token))).map(|_| Principal::Owner)
        } else {
            if on_tcp {
                browser::reject_foreign_page(request)?;
            }
            Some(Principal::Owner)
        };
        principal.ok_or_else(unauthorized_error)
    }

    /// Compares with every token, so that the time taken does not say which one matched.
    fn find_principal(&self, token: &Secret) -> Option<Principal> {
        let owner = self.token.iter().map(|secret| (secret, Principal::Owner));
        let named = self.tokens.iter().enumerate();
        let all = owner.chain(named.map(|(index, named)| (&named.token, Principal::Named(index))));
        all.fold(None, |found, (secret, principal)| {
            secret.matches(token).then_some(principal).or(found)
        })
    }

    pub(crate) fn get_named_token(&self, principal: Principal) -> Option<&NamedToken> {
        if let Principal::Named(index) = principal { self.tokens.get(index) } else { None }
    }

    pub(crate) fn authorize(
        &self,
        principal: Principal,
        permission: RequiredPermission,
    ) -> Result<(), ApiError> {
        match (principal, permission) {
            (Principal::Owner, _) | (_, RequiredPermission::NoScope) => Ok(()),
            (Principal::Anonymous, _) => Err(unauthorized_error()),
            (Principal::Named(index), RequiredPermission::Scope(scope)) => {
                let NamedToken { name, scopes, .. } = &self.tokens[index];
                scopes.contains(&scope).ok_or_else(|| {
                    let scope = scope.name();
                    Code::Forbidden
                        .with_message(format!("the token {name:?} lacks the {scope} scope"))
                })
            }
        }
    }

    /// Checks the token's `sources`, after the body has been parsed.
    pub(crate) fn authorize_source(
        &self,
        principal: Principal,
        source: &str,
    ) -> Result<(), ApiError> {
        if let Principal::Named(index) = principal
            && let NamedToken { name, sources: Some(sources), .. } = &self.tokens[index]
            && !sources.iter().any(|allowed| **allowed == *source)
        {
            let message = format!("the token {name:?} may not append to the source {source}");
            return Err(Code::Forbidden.with_message(message));
        }
        Ok(())
    }
}

fn parse_bearer_token(headers: &HeaderMap) -> Option<Secret> {
    let (scheme, token) =
        get_single_header(headers, AUTHORIZATION)?.split_at_checked("Bearer ".len())?;
    let token = token.trim_ascii();
    (scheme.eq_ignore_ascii_case(b"Bearer ") && !token.is_empty()).then(|| Secret::of(token))
}

/// The two ways beside `Authorization`. Only the first in a URL counts, so a request is three guesses.
fn parse_views_tokens(request: &Request) -> impl Iterator<Item = Secret> {
    let in_header = get_single_header(request.headers(), "x-eelden-token").map(Cow::Borrowed);
    let in_url = get_parameter_values(request.uri(), "token")
        .next()
        .map(|text| text.into_owned().into_bytes());
    let tokens = in_header.into_iter().chain(in_url.map(Cow::Owned));
    tokens.filter(|token| !token.is_empty()).map(|token| Secret::of(&token))
}

fn unauthorized_error() -> ApiError {
    Code::Unauthorized.with_message("The request does not have valid authorization.")
}
