//! Turning a request into a WebSocket.

use std::sync::Arc;

use axum::http::header::{
    CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE,
};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode, Version};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::session::Session;
use crate::error::{ApiError, Code};
use crate::request::get_single_header;

/// A client sends only ping and close frames.
const INCOMING_BYTES: usize = 4 << 10;
const OUTGOING_BYTES: usize = 16 << 10;

/// A response extension that takes over the connection after the 101 response is sent.
#[derive(Clone)]
pub(crate) struct Upgrade(Arc<Mutex<Option<Session>>>);

pub(super) fn is_upgrade_request(head: &Parts) -> bool {
    let protocol = get_single_header(&head.headers, UPGRADE);
    (&head.method, head.version) == (&Method::GET, Version::HTTP_11)
        && protocol.is_some_and(|protocol| protocol.eq_ignore_ascii_case(b"websocket"))
}

pub(super) fn accept(headers: &HeaderMap, session: Session) -> Result<Response, ApiError> {
    let key = get_single_header(headers, SEC_WEBSOCKET_KEY).ok_or_else(|| {
        Code::InvalidRequest.with_message("a WebSocket needs one Sec-WebSocket-Key")
    })?;
    if headers.get(SEC_WEBSOCKET_VERSION).is_some_and(|version| version != "13") {
        return Err(Code::InvalidRequest.with_message("Sec-WebSocket-Version must be 13"));
    }
    let accept = derive_accept_key(key);
    let headers =
        [(UPGRADE, "websocket"), (CONNECTION, "Upgrade"), (SEC_WEBSOCKET_ACCEPT, &accept)];
    let mut response = (StatusCode::SWITCHING_PROTOCOLS, headers).into_response();
    response.extensions_mut().insert(Upgrade(Arc::new(Mutex::new(Some(session)))));
    Ok(response)
}

impl Upgrade {
    /// `buffered_bytes` are the bytes that were read past the request.
    pub(crate) async fn serve(
        self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        buffered_bytes: Vec<u8>,
    ) {
        let Some(session) = self.0.lock().take() else { return };
        let config = WebSocketConfig::default()
            .read_buffer_size(INCOMING_BYTES)
            .max_frame_size(Some(INCOMING_BYTES))
            .max_message_size(Some(INCOMING_BYTES))
            .write_buffer_size(OUTGOING_BYTES)
            .max_write_buffer_size(4 * OUTGOING_BYTES);
        let socket = WebSocketStream::from_partially_read(
            stream,
            buffered_bytes,
            Role::Server,
            Some(config),
        );
        session.run(socket.await).await;
    }
}
