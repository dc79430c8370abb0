//! The request context and parameter parsing that queries and scripts share.

use std::collections::BTreeMap;

use axum::http::request::Parts;
use groundhog_canon::{CanonicalJson, Error, Parser, Type};
use groundhog_views::query::{Options, Params};
use groundhog_views::{AsOf, Request, Rights};

use super::target;
use crate::access::{Principal, RequiredPermission, Scope};
use crate::app::App;
use crate::error::{ApiError, quote_name};
use crate::request::Object;
use crate::route::Route;

/// Parsed, a member takes many times the bytes of its text.
const MAX_MEMBERS: usize = 100_000;

/// A [`Request`] that owns its parts, and so can go to another thread.
#[derive(Clone)]
pub(super) struct QueryContext {
    tenant: String,
    pin: Option<AsOf>,
    rights: Rights,
    pub options: Options,
}

impl QueryContext {
    pub(super) async fn new(
        app: &App,
        principal: Principal,
        head: &mut Parts,
        route: &Route,
    ) -> Result<Self, ApiError> {
        let (tenant, pin) = target::parse_tenant_and_pin(head, route).await?;
        let access = &app.settings.access;
        let has = |scope| access.authorize(principal, RequiredPermission::Scope(scope)).is_ok();
        let write = has(Scope::Append) && access.authorize_source(principal, &tenant).is_ok();
        let rights = Rights { write, admin: has(Scope::Admin) };
        Ok(Self { tenant, pin, rights, options: Options::default() })
    }

    pub(super) fn as_request(&self) -> Request<'_> {
        let Self { tenant, pin, rights, options } = self;
        Request { tenant, pin: pin.as_ref(), options, rights: *rights }
    }
}

/// Reads the member `params`.
pub(super) fn parse_params(body: &mut Object<'_, '_>) -> Result<Params, Error> {
    parse_members(body, |parser| {
        let mut value = CanonicalJson::default();
        parser.canonical(&mut value).map(|()| value)
    })
}

/// Reads an object whose names are the client's to choose.
pub(super) fn parse_members<T>(
    body: &mut Object<'_, '_>,
    value: impl Fn(&mut Parser<'_>) -> Result<T, Error>,
) -> Result<BTreeMap<String, T>, Error> {
    let mut members = BTreeMap::new();
    if body.expect(Type::Object, "an object")? {
        body.parser.enter_object()?;
        while let Some(name) = body.parser.next_member()? {
            if members.len() == MAX_MEMBERS {
                let message = format!("more than {MAX_MEMBERS} names; put the values in an array");
                return Err(body.parser.error(message));
            }
            if members.insert(name.to_string(), value(body.parser)?).is_some() {
                return Err(body.parser.error(format!("duplicate member {}", quote_name(&name))));
            }
        }
    }
    Ok(members)
}
