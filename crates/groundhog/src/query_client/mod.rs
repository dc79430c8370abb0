//! What `query` and `run` share: their flags, their request, and how its outcome is shown.

mod error;
mod flags;
mod output;

use axum::http::Method;
use groundhog_http::Scope;
use serde::Serialize;

use self::flags::Params;
pub(crate) use self::flags::QueryArgs;
pub(crate) use self::output::{print_result, print_steps};
use crate::client::{ApiRequest, ApiResponse, Client, url_encode};
use crate::config::Config;
use crate::error::CliError;
use crate::source::Source;

/// A request to one of a tenant's routes.
pub(crate) struct QueryRequest<'a, T> {
    pub route: &'static str,
    /// The members of the body, besides `params`.
    pub members: T,
    pub source: &'a Source,
    pub writes_rows: bool,
    pub changes_tenants: bool,
    /// Whether sending it again cannot write twice.
    pub is_idempotent: bool,
}

#[derive(Serialize)]
struct Body<'a, T> {
    #[serde(flatten)]
    members: &'a T,
    params: Params<'a>,
}

/// A script can fail after some of its steps have returned results.
pub(crate) struct Outcome {
    pub response: ApiResponse,
    pub status: Result<(), CliError>,
}

impl<T: Serialize> QueryRequest<'_, T> {
    /// Closes the log before it returns, so that a slow reader of the output blocks no other process.
    pub(crate) fn send(&self, flags: &QueryArgs, config: &Config) -> Result<Outcome, CliError> {
        let request = self.build_request(flags)?;
        let mut client = Client::connect_for(&request, config, || config.schema())?;
        let response = client.send(&request).map_err(|error| match request.writes() {
            true if self.is_idempotent => error.hint("it is safe to run the same command again"),
            true => error.hint("it may have been done, so look before you run it again"),
            false => error,
        })?;
        let status = error::check(&response, self.source, &mut client);
        let closed = client.close();
        Ok(Outcome { response, status: status.and(closed) })
    }

    fn build_request(&self, flags: &QueryArgs) -> Result<ApiRequest, CliError> {
        let body = Body { members: &self.members, params: flags.params()? };
        let mut request = ApiRequest::new(Method::POST, flags.path(self.route), Scope::Read);
        request.body = serde_json::to_vec(&body).map_err(CliError::input)?.into();
        request.scopes.extend(self.writes_rows.then_some(Scope::Append));
        request.scopes.extend(self.changes_tenants.then_some(Scope::Admin));
        request.appends_to = self.writes_rows.then(|| flags.tenant.clone());
        Ok(request)
    }
}
