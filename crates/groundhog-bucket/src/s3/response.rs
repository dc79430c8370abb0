//! Request timeouts and the classification of errors. The client library does not expose a
//! response's status, so this HTTP layer classifies it first.

use std::error::Error;
use std::time::Duration;

use async_trait::async_trait;
use groundhog_store::StorageError;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};
use serde::Deserialize;
use tokio::time::timeout;

/// Well below the default `retry_timeout`, so that a write is retried after a stalled connection.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// A body extends the timeout by its transfer time at this rate, so that a slow link still works.
const MIN_BYTES_PER_SECOND: u64 = 128 << 10;

#[derive(Debug)]
pub(super) struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(TimeoutClient(ReqwestConnector::default().connect(options)?)))
    }
}

#[derive(Debug)]
struct TimeoutClient(HttpClient);

/// The XML body of an S3 error response.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct S3ErrorBody {
    code: String,
    message: String,
}

/// A range that starts beyond the end of its object.
#[derive(Debug, thiserror::Error)]
#[error("the range starts beyond the end of the object")]
struct RangeNotSatisfiable;

#[async_trait]
impl HttpService for TimeoutClient {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let is_conditional = request.headers().contains_key("if-none-match");
        let uri = request.uri();
        let scheme = uri.scheme_str().unwrap_or_default();
        let store = format!("{scheme}://{}", uri.authority().map_or("", |host| host.as_str()));
        let sent_bytes = request.body().content_length() as u64;
        let (head, body) =
            with_timeout(&store, sent_bytes, self.0.execute(request)).await?.into_parts();
        let length = head.headers.get("content-length").and_then(|value| value.to_str().ok());
        let length = length.and_then(|text| text.parse().ok()).unwrap_or_default();
        let (status, body) = (head.status, with_timeout(&store, length, body.bytes()).await?);
        if status.is_success() {
            return Ok(HttpResponse::from_parts(head, body.into()));
        }
        let S3ErrorBody { code, message } = quick_xml::de::from_reader(&*body).unwrap_or_default();
        let status_text = format!("{} {code} {message}", status.as_u16());
        let status_text = status_text
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace(char::is_control, "");
        let cause = match (status.as_u16(), code.as_str()) {
            (404, "NoSuchBucket") => StorageError::Rejected("there is no such bucket".into()),
            (304 | 409 | 412, _) | (404, "NoSuchKey") => {
                return Ok(HttpResponse::from_parts(head, body.into()));
            }
            (416, _) => return Err(HttpError::new(HttpErrorKind::Unknown, RangeNotSatisfiable)),
            (501, _) if is_conditional => StorageError::NoConditionalWrites,
            (401 | 403, _) => StorageError::Rejected(format!(
                "the store refused the keys ({status_text}); check AWS_ACCESS_KEY_ID, \
                 AWS_SECRET_ACCESS_KEY and their rights"
            )),
            (300..=399, _) => {
                StorageError::Rejected(format!("{store} returned {status_text}; check AWS_REGION"))
            }
            // A 404 without an S3 error code comes from a gateway, and does not prove that the
            // object is absent.
            (404 | 408 | 429 | 500.., _) | (_, "RequestTimeout" | "IncompleteBody") => {
                StorageError::Unreachable(format!("{store} returned {status_text}"))
            }
            _ => StorageError::Rejected(format!("{store} returned {status_text}")),
        };
        Err(HttpError::new(HttpErrorKind::Unknown, cause))
    }
}

/// Awaits `step`, which transfers `bytes` to or from `store`, with a timeout.
async fn with_timeout<T>(
    store: &str,
    bytes: u64,
    step: impl Future<Output = Result<T, HttpError>>,
) -> Result<T, HttpError> {
    let time = REQUEST_TIMEOUT + Duration::from_secs(bytes / MIN_BYTES_PER_SECOND);
    let cause = match timeout(time, step).await {
        Ok(Ok(done)) => return Ok(done),
        Ok(Err(error)) => root_cause(&error),
        Err(_) => format!("no response within {} s", time.as_secs()),
    };
    Err(HttpError::new(
        HttpErrorKind::Unknown,
        StorageError::Unreachable(format!("{store}: {cause}")),
    ))
}

/// The innermost cause describes the failure. The outer ones only repeat the request.
fn root_cause(error: &(impl Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

fn causes(error: &(impl Error + 'static)) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &dyn Error), |&error| error.source())
}

pub(super) fn is_range_not_satisfiable(error: &object_store::Error) -> bool {
    // The store truncates a range that only ends beyond the object, without an error.
    causes(error).any(<dyn Error>::is::<RangeNotSatisfiable>)
}

pub(super) fn classify_error(error: object_store::Error) -> StorageError {
    let unreachable = || StorageError::Unreachable(root_cause(&error));
    causes(&error).find_map(<dyn Error>::downcast_ref).cloned().unwrap_or_else(unreachable)
}
