//! The JSON Schemas of the routes that read and write the log.
//!
//! They are written out, because the busy routes parse and render with no struct to derive one from.

use groundhog_domain::MAX_ERASED_IDS;
use groundhog_domain::store::MAX_BATCH_EVENTS;
use serde_json::{Value, json};

use super::schema::{Schemas, array, closed};
use crate::schema::Schema;

const NAME: &str = "[a-z0-9_][a-z0-9_.-]{0,127}";
const DATE: &str = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])";
const TIME: &str = r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,9})?";

impl Schemas {
    pub(super) fn define(&mut self, schema: Schema) -> Value {
        use Schema::*;
        let count = json!({"type": "integer", "minimum": 0});
        let one = json!({"const": 1});
        match schema {
            Text => json!({"type": "string"}),
            Switch => json!({"type": "boolean"}),
            Order => json!({"type": "string", "enum": ["asc", "desc"]}),
            Limit => self.define(UpTo(self.max_limit)),
            UpTo(max) => json!({"type": "integer", "minimum": 1, "maximum": max}),
            PositionFrom(min) => json!({"type": "integer", "minimum": min, "maximum": u64::MAX}),
            Time => json!({"type": "string", "format": "date-time"}),
            Name => describe_pattern(NAME),
            RecordKey => describe_text(1024),
            Kind => describe_text(128),
            BatchId => describe_text(256),
            EventId => describe_pattern(
                "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}",
            ),
            Hash => describe_pattern("[0-9a-f]{64}"),
            OccurredAt => describe_pattern(&format!("{DATE}T{TIME}Z")),
            StreamCursor => describe_pattern(&format!("{NAME}/{NAME}")),
            Batch => closed(json!({
                "v?": one,
                "source": self.of(Name),
                "batch_id": self.of(BatchId),
                "events": describe_batch(1, closed(json!({
                    "stream": self.of(Name),
                    "record_key": self.of(RecordKey),
                    "kind": self.of(Kind),
                    "occurred_at?": self.of(OccurredAt),
                    "payload": {},
                }))),
                "stream_precondition?": closed(json!({
                    "stream": self.of(Name),
                    "expected_frontier": self.or_null(EventId),
                })),
                "record_preconditions?": describe_batch(0, closed(json!({
                    "stream": self.of(Name),
                    "record_key": self.of(RecordKey),
                    "expected_event_id": self.or_null(EventId),
                }))),
            })),
            Receipt => closed(json!({
                "status": {"enum": ["committed", "duplicate"]},
                "batch_digest": self.of(Hash),
                "events": self.of(UpTo(MAX_BATCH_EVENTS)),
                "first_event_id": self.of(EventId),
                "last_event_id": self.of(EventId),
            })),
            Event => closed(json!({
                "event_id": self.of(EventId),
                "source": self.of(Name),
                "stream": self.of(Name),
                "record_key": self.of(RecordKey),
                "kind": self.of(Kind),
                "occurred_at?": self.of(OccurredAt),
                "observed_at": self.of(Time),
                "payload": {},
                "erased?": {"const": true},
                "content_hash": self.of(Hash),
                "batch_id": self.of(BatchId),
                "event_hash": self.of(Hash),
            })),
            Head => closed(json!({
                "frontier_event_id": self.or_null(EventId),
                "frontier_event_count": count,
                "chain_head": self.of(Hash),
            })),
            Page => closed(json!({
                "events": array(self.of(Event)),
                "last_event_id?": self.of(EventId),
                "next_after?": self.or_null(EventId),
                "next_before?": self.or_null(EventId),
                "snapshot_through_event_id": self.or_null(EventId),
                "snapshot": self.of(Head),
            })),
            Previews => closed(json!({
                "previews": array(closed(json!({
                    "position": self.of(PositionFrom(1)),
                    "event_id": self.of(EventId),
                    "source": self.of(Name),
                    "stream": self.of(Name),
                    "record_key": self.of(RecordKey),
                    "kind": self.of(Kind),
                    "observed_at": self.of(Time),
                    "payload_bytes": count,
                    "payload_start": self.of(Text),
                    "erased?": {"const": true},
                }))),
                "more": self.of(Switch),
                "snapshot": self.of(Head),
                "erasing?": {"const": true},
            })),
            FollowRecord => json!({"description": "One line of the response", "oneOf": [
                closed(json!({
                    "type": {"const": "events"},
                    "phase": {"enum": ["snapshot", "live"]},
                    "events": array(self.of(Event)),
                    "last_event_id?": self.of(EventId),
                    "next_after": self.or_null(EventId),
                    "snapshot_through_event_id": self.or_null(EventId),
                })),
                closed(json!({
                    "type": {"const": "caught_up"},
                    "next_after": self.or_null(EventId),
                    "snapshot_through_event_id": self.or_null(EventId),
                    "snapshot": self.of(Head),
                })),
                closed(json!({
                    "type": {"const": "end"},
                    "reason": {"enum": ["shutdown", "writer_poisoned", "session_closed", "replay_failed"]},
                    "last_event_id": self.or_null(EventId),
                    "detail?": self.of(Text),
                })),
            ]}),
            Streams => closed(json!({
                "v": one,
                "streams": array(closed(json!({
                    "source": self.of(Name),
                    "stream": self.of(Name),
                    "frontier_event_id": self.of(EventId),
                    "event_count": count,
                }))),
                "next_after": self.or_null(StreamCursor),
                "snapshot_through_event_id": self.or_null(EventId),
            })),
            Volume => closed(json!({
                "buckets": array(closed(json!({
                    "since": self.of(Time),
                    "until": self.of(Time),
                    "event_count": count,
                }))),
                "snapshot_through_event_id": self.or_null(EventId),
            })),
            Retire => closed(json!({"v?": one, "source": self.of(Name)})),
            Retirement => closed(json!({
                "v": one,
                "status": {"enum": ["retired", "already_retired"]},
                "source": self.of(Name),
                "final_frontier": self.of(EventId),
                "retirement_event_id": self.of(EventId),
            })),
            Erase => closed(json!({
                "v?": one,
                "source": self.of(Name),
                "stream?": self.of(Name),
                "record_key?": self.of(RecordKey),
                "event_ids?": {
                    "type": "array",
                    "items": self.of(EventId),
                    "minItems": 1,
                    "maxItems": MAX_ERASED_IDS,
                },
                "dry_run?": {"type": "boolean"},
            })),
            Erased => closed(json!({
                "v": one,
                "erased_events": count,
                "erasure_event_id": self.or_null(EventId),
                "already_erased?": count,
                "hidden_events?": count,
                "still_held_by?": array(self.of(Name)),
            })),
            Nothing => json!({"type": "object", "maxProperties": 0}),
            Sealed => closed(json!({"sealed_events": count})),
            Entries => {
                let entry = closed(json!({"source": self.of(RecordKey), "payload": {}}));
                json!({"oneOf": [entry, describe_batch(1, entry.clone())]})
            }
            SimpleEvent => closed(json!({
                "id": describe_pattern("[1-9][0-9]*"),
                "source": self.of(RecordKey),
                "recorded_at": self.of(Time),
                "payload": {},
                "erased?": {"const": true},
            })),
            SimpleEvents => array(self.of(SimpleEvent)),
            Health => closed(json!({"status": {"const": "ok"}})),
            Schema::View(view) => view.define(self),
            Document => json!({"type": "object"}),
            Error => json!({
                "type": "object",
                "required": ["error", "message"],
                "properties": {
                    "error": self.of(Text),
                    "message": self.of(Text),
                    "errors": array(closed(json!({
                        "index": count,
                        "code": {"const": "invalid_event"},
                        "message": self.of(Text),
                    }))),
                },
            }),
        }
    }
}

fn describe_pattern(pattern: &str) -> Value {
    json!({"type": "string", "pattern": format!("^{pattern}$")})
}

fn describe_text(max_bytes: usize) -> Value {
    let description = format!("At most {max_bytes} bytes of UTF-8");
    json!({"type": "string", "minLength": 1, "maxLength": max_bytes, "description": description})
}

fn describe_batch(min_items: usize, items: Value) -> Value {
    json!({"type": "array", "items": items, "minItems": min_items, "maxItems": MAX_BATCH_EVENTS})
}
