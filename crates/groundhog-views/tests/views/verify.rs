//! What `verify --chain` makes of tenant ops and row writes that the writer would have rejected.

use groundhog_domain::store::{Batch, Events, NewEvent, Store};
use groundhog_domain::{Checks, TENANT_STREAM};

use crate::fixture::{Fixture, options};

pub(crate) fn verify(dir: &std::path::Path) -> Option<String> {
    let checks = Checks { chain: true, against: None };
    let report = groundhog_domain::verify(dir, options(dir), checks, &mut |_, _| ()).unwrap();
    report.failure.map(|failure| format!("{failure:?}"))
}

pub(crate) fn find_violation(fixture: &Fixture) -> Option<String> {
    verify(fixture.dir.path())
}

/// The violation for one event that bypasses the rules, after three valid ones.
fn build_forged_batch(
    source: &str,
    batch_id: &str,
    [stream, key, kind, payload]: [&str; 4],
) -> Option<String> {
    let fixture = Fixture::new();
    fixture.run("tenant create acme; tenant snapshot acme s; tenant suspend acme").unwrap();
    let dir = fixture.stop();
    let store = Store::open(&dir, options(&dir)).unwrap();
    let mut events = Events::new();
    events.push(NewEvent::new(stream, key, kind, &payload.parse().unwrap())).unwrap();
    let batch = Batch::new(source.parse().unwrap(), batch_id.parse().unwrap(), events).unwrap();
    let mut staging = store.stage().unwrap();
    staging.push([batch]).unwrap();
    staging.finish().wait().unwrap();
    store.close().unwrap();
    verify(dir.path())
}

#[test]
fn each_tenant_op_is_decided_again() {
    let op = |key, kind, payload| {
        build_forged_batch("system", "groundhog/tenants/4", [TENANT_STREAM, key, kind, payload])
    };
    let create = r#"{"op":"create","v":1}"#;
    assert_eq!(op("other", "tenant_created", create), None);
    for (key, kind, payload, objection) in [
        ("acme", "tenant_created", create, "already exists"),
        ("other", "tenant_deleted", create, "is not the event"),
        ("other", "tenant_created", r#"{"op":"create","v":2}"#, "is not the event"),
        ("other", "tenant_created", "7", "cannot be read"),
        ("other", "tenant_forked", r#"{"op":"fork","parent":"none","v":1}"#, "unknown tenant"),
        ("acme/s", "snapshot_named", r#"{"name":"s","op":"snapshot","v":1}"#, "already has"),
        ("acme", "tenant_suspended", r#"{"op":"suspend","v":1}"#, "is not the event"),
        ("default", "tenant_deleted", r#"{"op":"delete","v":1}"#, "cannot be deleted"),
    ] {
        let outputs = op(key, kind, payload).unwrap();
        assert!(outputs.contains(objection), "{outputs}");
    }
}

#[test]
fn a_row_write_needs_an_open_tenant_and_its_own_position() {
    let write = |tenant, id, kind| build_forged_batch(tenant, id, ["users", "a", kind, "{}"]);
    assert_eq!(write("default", "groundhog/rows/4", "upserted"), None);
    for (tenant, id, kind, objection) in [
        ("acme", "groundhog/rows/4", "upserted", "suspended"),
        ("none", "groundhog/rows/4", "upserted", "unknown tenant"),
        ("default", "groundhog/rows/5", "upserted", "reserved batch ID"),
        ("default", "groundhog/rows/4", "noted", "reserved batch ID"),
    ] {
        let outputs = write(tenant, id, kind).unwrap();
        assert!(outputs.contains(objection), "{outputs}");
    }
}
