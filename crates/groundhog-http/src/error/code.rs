//! The stable error codes, each with its status.

use axum::http::StatusCode;

macro_rules! codes {
    ($($code:ident = $status:ident $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Code {
            $($code,)*
        }

        impl Code {
            pub(crate) fn status(self) -> StatusCode {
                match self {
                    $(Self::$code => StatusCode::$status,)*
                }
            }

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$code => $name,)*
                }
            }
        }
    };
}

codes! {
    InvalidRequest = BAD_REQUEST "invalid_request",
    InvalidBatch = BAD_REQUEST "invalid_batch",
    InvalidEvents = BAD_REQUEST "invalid_events",
    InvalidSourceLineage = BAD_REQUEST "invalid_source_lineage",
    InvalidSourceRetirement = BAD_REQUEST "invalid_source_retirement",
    InvalidErasure = BAD_REQUEST "invalid_erasure",
    InvalidReplayRequest = BAD_REQUEST "invalid_replay_request",
    InvalidStreamsRequest = BAD_REQUEST "invalid_streams_request",
    StreamAnchorUnavailable = BAD_REQUEST "stream_anchor_unavailable",
    AtomicConflict = BAD_REQUEST "atomic_conflict",
    SyntaxError = BAD_REQUEST "syntax_error",
    InvalidQuery = BAD_REQUEST "invalid_query",
    TypeMismatch = BAD_REQUEST "type_mismatch",
    DuplicateId = BAD_REQUEST "duplicate_id",
    ExpectFailed = BAD_REQUEST "expect_failed",
    UnknownCollection = BAD_REQUEST "unknown_collection",
    LimitExceeded = BAD_REQUEST "limit_exceeded",
    ScriptFailed = BAD_REQUEST "script_failed",
    InvalidPin = BAD_REQUEST "invalid_pin",
    TenantSuspended = BAD_REQUEST "tenant_suspended",
    TenantRetired = BAD_REQUEST "tenant_retired",
    TenantExists = BAD_REQUEST "tenant_exists",
    SnapshotExists = BAD_REQUEST "snapshot_exists",
    Unauthorized = UNAUTHORIZED "unauthorized",
    Forbidden = FORBIDDEN "forbidden",
    ReadOnly = FORBIDDEN "read_only",
    NotFound = NOT_FOUND "not_found",
    EventNotFound = NOT_FOUND "event_not_found",
    SourceNotFound = NOT_FOUND "source_not_found",
    UnknownTenant = NOT_FOUND "unknown_tenant",
    MethodNotAllowed = METHOD_NOT_ALLOWED "method_not_allowed",
    RequestTimeout = REQUEST_TIMEOUT "request_timeout",
    BatchIdConflict = CONFLICT "batch_id_conflict",
    SourceRetired = CONFLICT "source_retired",
    StreamFrontierConflict = CONFLICT "stream_frontier_conflict",
    RecordConflict = CONFLICT "record_conflict",
    SourceLineageConflict = CONFLICT "source_lineage_conflict",
    BodyTooLarge = PAYLOAD_TOO_LARGE "body_too_large",
    UnsupportedMediaType = UNSUPPORTED_MEDIA_TYPE "unsupported_media_type",
    Overloaded = TOO_MANY_REQUESTS "overloaded",
    InternalError = INTERNAL_SERVER_ERROR "internal_error",
    StorageError = INTERNAL_SERVER_ERROR "storage_error",
    WriterPoisoned = SERVICE_UNAVAILABLE "writer_poisoned",
    ReplicaStale = SERVICE_UNAVAILABLE "replica_stale",
    StoreUnavailable = SERVICE_UNAVAILABLE "store_unavailable",
    Cancelled = SERVICE_UNAVAILABLE "cancelled",
}
