//! A connection to the log's server.
//!
//! The server is found through the log's lock and never through the configured socket, which may
//! belong to another log.

use std::io::ErrorKind;
use std::path::PathBuf;

use axum::body::Body;
use axum::http::{Request, Response};
use groundhog_domain::store::get_lock_owner;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::net::UnixStream;

use super::response::invalid_response;
use super::{ApiRequest, ApiResponse};
use crate::config::Config;
use crate::error::CliError;
use crate::socket;

pub(super) struct Remote(SendRequest<Body>);

impl Remote {
    /// The log's server, if it has one. Takes no lock.
    ///
    /// A server that is draining lets a new connection wait, and drops it as it exits. A write
    /// cannot be repeated after that, so a request that can goes first.
    pub(super) async fn find(config: &Config) -> Result<Option<Self>, CliError> {
        let mut retried = false;
        while let Some(stream) = connect(config).await? {
            match Self::handshake(stream, ApiRequest::get("/healthz").to_http(config)?).await {
                Ok(remote) => return Ok(Some(remote)),
                Err(_) if !retried => retried = true,
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    async fn handshake(stream: UnixStream, request: Request<Body>) -> Result<Self, CliError> {
        let (sender, connection) =
            http1::handshake(TokioIo::new(stream)).await.map_err(invalid_response)?;
        tokio::spawn(connection);
        let mut remote = Self(sender);
        remote.send(request).await?;
        Ok(remote)
    }

    pub(super) async fn send(&mut self, request: Request<Body>) -> Result<ApiResponse, CliError> {
        ApiResponse::read(self.start_request(request).await?).await
    }

    /// Returns before the response's body has arrived.
    pub(super) async fn start_request(
        &mut self,
        request: Request<Body>,
    ) -> Result<Response<Body>, CliError> {
        self.0.ready().await.map_err(invalid_response)?;
        Ok(self.0.send_request(request).await.map_err(invalid_response)?.map(Body::new))
    }
}

async fn connect(config: &Config) -> Result<Option<UnixStream>, CliError> {
    let Some(path) = get_advertised_socket(config)? else { return Ok(None) };
    let stream = socket::connect(&path).await;
    // The server may have left in between, and its path gone to the server of another log.
    if get_advertised_socket(config)?.as_ref() != Some(&path) {
        return Ok(None);
    }
    match stream {
        Ok(stream) => Ok(Some(stream)),
        Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => {
            Ok(None)
        }
        Err(error) => Err(invalid_response(format!("{}: {error}", path.display()))),
    }
}

fn get_advertised_socket(config: &Config) -> Result<Option<PathBuf>, CliError> {
    Ok(get_lock_owner(config.location.log_dir())?.and_then(|owner| owner.socket))
}
