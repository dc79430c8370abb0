//! How a command calls a route: on the log's server if one is running, and otherwise in process.

mod local;
mod remote;
mod request;
mod response;

use std::mem;
use std::ops::ControlFlow;

use axum::body::Body;
use axum::http::Response;
use groundhog_views::SchemaFile;
use http_body_util::BodyExt;
use tokio::runtime::Runtime;

use self::local::Local;
use self::remote::Remote;
pub(crate) use self::request::{ApiRequest, url_encode};
pub(crate) use self::response::{ApiResponse, invalid_response};
use crate::config::Config;
use crate::error::CliError;
use crate::runtime;

const MAX_LINE_CAPACITY: usize = 1 << 20;

pub(crate) struct Client<'a> {
    config: &'a Config,
    runtime: Runtime,
    transport: Transport,
}

enum Transport {
    Remote(Remote),
    Local(Local),
}

impl<'a> Client<'a> {
    /// Returns a client that can send `request`, and any other that needs no more access.
    ///
    /// With no server it takes the log's lock only if `request` writes. A server has its own
    /// schema, so `schema` is called only when there is none.
    pub(crate) fn connect_for(
        request: &ApiRequest,
        config: &'a Config,
        schema: impl FnOnce() -> Result<Option<SchemaFile>, CliError>,
    ) -> Result<Self, CliError> {
        let runtime = runtime::for_client()?;
        let find_server = || runtime.block_on(Remote::find(config));
        let transport = match find_server()? {
            Some(remote) => Transport::Remote(remote),
            None => match Local::open(config, schema()?, request) {
                Ok(local) => Transport::Local(local),
                // A server that was starting may have won the lock.
                Err(error) => Transport::Remote(find_server()?.ok_or(error)?),
            },
        };
        Ok(Self { config, runtime, transport })
    }

    /// A client for the log's own routes, which takes no lock.
    pub(crate) fn connect_to_read(config: &'a Config) -> Result<Self, CliError> {
        Self::connect_for(&ApiRequest::get("/v1/events"), config, || Ok(None))
    }

    /// A client of the log's server, if it has one.
    pub(crate) fn connect_to_server(config: &'a Config) -> Result<Option<Self>, CliError> {
        let runtime = runtime::for_client()?;
        let remote = runtime.block_on(Remote::find(config))?;
        Ok(remote.map(|remote| Self { config, runtime, transport: Transport::Remote(remote) }))
    }

    /// A client that receives later events, unless the log is on this disk and has no server.
    pub(crate) fn connect_to_follow(config: &'a Config) -> Result<Option<Self>, CliError> {
        match Self::connect_to_server(config)? {
            None if config.location.is_in_bucket() => {
                let transport = Transport::Local(Local::open_replica(config)?);
                Ok(Some(Self { config, runtime: runtime::for_client()?, transport }))
            }
            client => Ok(client),
        }
    }

    /// Sends `request` once. An error status is returned as a response.
    pub(crate) fn send(&mut self, request: &ApiRequest) -> Result<ApiResponse, CliError> {
        let response = self.start_request(request)?;
        self.runtime.block_on(ApiResponse::read(response))
    }

    /// Sends a read-only request on a read-only client. On an error it reconnects and retries once,
    /// since the server may have exited or closed an idle connection, or the files may have been
    /// replaced.
    pub(crate) fn read(&mut self, request: &ApiRequest) -> Result<ApiResponse, CliError> {
        match self.send(request) {
            Ok(response) if !response.status.is_server_error() => Ok(response),
            _ => {
                *self = Self::connect_to_read(self.config)?;
                self.send(request)
            }
        }
    }

    /// Calls `visit` with each whole line of a success as it arrives.
    pub(crate) fn for_each_line(
        mut self,
        request: &ApiRequest,
        mut visit: impl FnMut(Vec<u8>) -> Result<ControlFlow<()>, CliError>,
    ) -> Result<ControlFlow<()>, CliError> {
        let response = self.start_request(request)?;
        if !response.status().is_success() {
            return Err(self.runtime.block_on(ApiResponse::read(response))?.to_error());
        }
        let (mut body, mut line) = (response.into_body(), Vec::new());
        while let Some(frame) = self.runtime.block_on(body.frame()) {
            let mut data = &frame.map_err(invalid_response)?.into_data().unwrap_or_default()[..];
            while let Some(end) = memchr::memchr(b'\n', data) {
                line.extend_from_slice(&data[..end]);
                data = &data[end + 1..];
                // The next line is likely to be as long, and growing it would copy it again and
                // again.
                let next = Vec::with_capacity((line.len() + line.len() / 8).min(MAX_LINE_CAPACITY));
                if visit(mem::replace(&mut line, next))?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            line.extend_from_slice(data);
        }
        Ok(ControlFlow::Continue(()))
    }

    pub(crate) fn has_server(&self) -> bool {
        matches!(self.transport, Transport::Remote(_))
    }

    fn start_request(&mut self, request: &ApiRequest) -> Result<Response<Body>, CliError> {
        let http_request = request.to_http(self.config)?;
        match &mut self.transport {
            Transport::Remote(remote) => self.runtime.block_on(remote.start_request(http_request)),
            Transport::Local(local) => Ok(self.runtime.block_on(local.start_request(http_request))),
        }
    }

    /// Closes the log, if this process holds it.
    pub(crate) fn close(self) -> Result<(), CliError> {
        match self.transport {
            Transport::Remote(_) => Ok(()),
            Transport::Local(local) => local.close(),
        }
    }
}

/// Sends one request, if the log has a server.
pub(crate) fn send_to_server(
    request: &ApiRequest,
    config: &Config,
) -> Result<Option<ApiResponse>, CliError> {
    Client::connect_to_server(config)?.map(|mut client| client.send(request)).transpose()
}
