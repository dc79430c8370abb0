//! What a request is about: a tenant, perhaps at a point in its past.

use axum::http::request::Parts;
use groundhog_views::AsOf;

use crate::error::{ApiError, Code};
use crate::request::{Parameter, Query, extract_path_parameter};
use crate::route::Route;
use crate::schema::Schema;

pub(super) const TENANT: Parameter = Parameter::new("tenant", Schema::Name, "The tenant");
pub(super) const PIN: Parameter = Parameter::new(
    "snapshot",
    Schema::Text,
    "Read as of a snapshot's name, @LSN or @TIME. The header Eelden-Snapshot overrides it",
);

/// A route's query parameters. A client may put its token and its pin on every URL.
pub(super) fn parse_parameters<'a>(head: &'a Parts, route: &Route) -> Result<Query<'a>, ApiError> {
    let declared = route.parameters.iter().map(|parameter| parameter.name);
    let declared = declared.filter(|name| ![TENANT.name, PIN.name].contains(name));
    Query::parse_with_names(&head.uri, declared.chain([PIN.name, "token"]), Code::InvalidRequest)
}

/// The tenant in the path, and the query parameters.
pub(super) async fn parse_tenant<'a>(
    head: &'a mut Parts,
    route: &Route,
) -> Result<(String, Query<'a>), ApiError> {
    Ok((extract_path_parameter(head).await?, parse_parameters(head, route)?))
}

/// The tenant in the path, and the pin.
pub(super) async fn parse_tenant_and_pin(
    head: &mut Parts,
    route: &Route,
) -> Result<(String, Option<AsOf>), ApiError> {
    let tenant = extract_path_parameter(head).await?;
    let parameters = parse_parameters(head, route)?;
    let mut values = head.headers.get_all("eelden-snapshot").iter();
    let header = match (values.next().map(|value| str::from_utf8(value.as_bytes())), values.next())
    {
        (None, _) => None,
        (Some(Ok(text)), None) => Some(text),
        _ => return Err(Code::InvalidRequest.with_message("send Eelden-Snapshot once, in UTF-8")),
    };
    let pin = header.into_iter().chain(parameters.text(PIN.name)).find(|text| !text.is_empty());
    Ok((tenant, pin.map(str::parse).transpose()?))
}
