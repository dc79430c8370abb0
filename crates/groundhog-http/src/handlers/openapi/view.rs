//! The JSON Schemas of the views API.

use serde_json::{Value, json};

use super::schema::{Schemas, array, closed};
use crate::schema::{Schema, View};

impl View {
    pub(super) fn define(self, schemas: &mut Schemas) -> Value {
        let (name, hash) = (schemas.of(Schema::Name), schemas.of(Schema::Hash));
        let (text, switch) = (schemas.of(Schema::Text), schemas.of(Schema::Switch));
        let count = json!({"type": "integer", "minimum": 0});
        let count_or_null = json!({"type": ["integer", "null"], "minimum": 0});
        let texts = array(text.clone());
        let ty = json!({"enum": ["Text", "Int", "Float", "Bool", "Time", "Json"]});
        let params = json!({"type": "object", "description": "The value of each $name"});
        let mut steps = || {
            let kinds = [Self::Answer, Self::Done].map(|kind| schemas.of(Schema::View(kind)));
            array(json!({"oneOf": kinds}))
        };
        match self {
            Self::Liveness => closed(json!({"ok": {"const": true}, "tenant": name})),
            Self::HealthDetail => closed(json!({
                "ok": switch,
                "corruption": closed(json!({
                    "total": count,
                    "reports": array(closed(json!({
                        "identity": text,
                        "count": count,
                        "last_seen_unix_secs": count,
                    }))),
                })),
                "wal": closed(json!({
                    "current_lsn": count,
                    "checkpoint_lsn": count,
                    "lag_bytes": count,
                    "bytes": count,
                })),
                "recovery": closed(json!({"replayed_frames": count, "open_micros": count})),
                "fsync": closed(json!({
                    "count": count,
                    "max_micros": count,
                    "total_micros": count,
                    "buckets": array(closed(json!({"le_micros": count_or_null, "count": count}))),
                })),
                "page_count": count,
                "db_dir": text,
            })),
            Self::Stats => closed(json!({
                "page_count": count,
                "wal_bytes": count,
                "checkpoint_lsn": count,
                "corruption_count": count,
                "db_dir": text,
            })),
            Self::Server => closed(json!({
                "version": text,
                "started_at": {"type": "string", "format": "date-time"},
                "studio_url": {"type": ["string", "null"]},
                "has_tokens": switch,
                "named_token": {"anyOf": [closed(json!({"name": text, "scopes": texts})), {"type": "null"}]},
            })),
            Self::Tenants => closed(json!({"tenants": array(closed(json!({
                "id": name,
                "numeric_id": count,
                "suspended": switch,
                "forked_from": count_or_null,
                "schema_version": count,
            })))})),
            Self::Collections => closed(json!({
                "collections": array(closed(json!({"name": name, "row_estimate": count}))),
            })),
            Self::SchemaStatus => closed(json!({
                "schemas": array(closed(json!({
                    "name": name,
                    "version": count,
                    "fields": array(closed(json!({
                        "name": text,
                        "type": ty,
                        "indexed": switch,
                        "optional": switch,
                    }))),
                    "nonconforming_rows": count,
                }))),
                "eel": text,
                "fingerprint": hash,
                "tenant_fingerprint": hash,
                "pending_migration": switch,
            })),
            Self::Snapshots => closed(json!({"snapshots": array(closed(json!({
                "name": text,
                "pages": count,
                "created_at": count,
                "lsn": count,
            })))})),
            Self::Diff => closed(json!({
                "collection": name,
                "from": text,
                "to": text,
                "added": texts,
                "removed": texts,
                "changed": texts,
                "truncated?": {"const": true},
            })),
            Self::Changes => closed(json!({
                "cursor": count,
                "events": array(closed(json!({
                    "lsn": count,
                    "op": {"enum": ["insert", "update", "delete", "erase"]},
                    "collection": {"anyOf": [name, {"type": "null"}]},
                    "id": {"type": ["string", "null"]},
                }))),
            })),
            Self::Query => json!({
                "description": "A body that does not start with a brace is the query's text",
                "type": "object",
                "properties": {
                    "query": text,
                    "text": text,
                    "weft": text,
                    "params": params,
                    "dry_run": {"type": "boolean", "description": "Respond as the write would, and write nothing"},
                    "batch_id": schemas.of(Schema::BatchId),
                },
                "additionalProperties": false,
                "anyOf": [{"required": ["query"]}, {"required": ["text"]}, {"required": ["weft"]}],
                "examples": [{"query": "log() |> take $n", "params": {"n": 2}}],
            }),
            Self::Answer => closed(json!({
                "kind": {"enum": ["selected", "inserted", "updated", "deleted", "atomic"]},
                "affected": count,
                "columns": array(closed(json!({"name": text, "type": ty}))),
                "rows": array(json!({"type": "object"})),
                "plan": {"anyOf": [{"type": "null"}, closed(json!({
                    "access": {"enum": ["scan", "index"]},
                    "collection": text,
                    "field?": text,
                }))]},
                "statements?": array(json!({"$ref": "#/components/schemas/Answer"})),
                "warnings?": texts,
                "lsn?": count_or_null,
                "duplicate?": {"const": true},
            })),
            Self::Script => closed(json!({
                "script": text,
                "params?": params,
                "files?": {
                    "description": "The text of each path that `use schema` names",
                    "type": "object",
                    "additionalProperties": text,
                },
            })),
            Self::Steps => closed(json!({"steps": steps()})),
            Self::Op => closed(json!({
                "op": {"enum": ["create", "fork", "snapshot", "suspend", "resume", "delete", "compact"]},
                "name?": {"type": ["string", "null"]},
                "target?": {"type": ["string", "null"]},
            })),
            Self::Done => closed(json!({"ok": {"const": true}, "message": text})),
            Self::Failure => closed(json!({
                "error": text,
                "code?": {
                    "description": "A stable name for the cause, or the code after `else` in a failed `expect`",
                    "type": "string",
                },
                "message?": text,
                "damaged?": {"const": true},
                "conflict?": switch,
                "line?": count,
                "column?": count,
                "unknown_collection?": text,
                "steps?": steps(),
            })),
        }
    }
}
