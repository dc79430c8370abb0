//! What an erasure covers, and what it rejects.

use std::assert_matches;

use groundhog_domain::store::reserved::LINEAGE_STREAM;
use groundhog_domain::store::{EventId, Position};
use groundhog_domain::{
    CatalogOp, Checks, EraseReport, EraseRequest, Error, RowWrite, Tenant, verify,
};

use crate::fixture::{Fixture, assert_rejected, batch, build_order_batch, event, marker, parse};

/// `SOURCE`, `SOURCE/STREAM` or `SOURCE/STREAM/KEY`.
pub(crate) fn of(path: &str) -> EraseRequest {
    let mut parts = path.split('/');
    let source = parse(parts.next().unwrap());
    EraseRequest {
        source,
        stream: parts.next().map(parse),
        record_key: parts.next().map(parse),
        event_ids: None,
    }
}

impl Fixture {
    /// Appends one event for each `SOURCE/STREAM/KEY`, and returns the ID of the last.
    pub(crate) fn put(&self, paths: &'static str) -> EventId {
        let put = |path: &'static str| {
            let parts: Vec<_> = path.split('/').collect();
            self.commit(batch(parts[0], &self.count().to_string(), &[event(parts[1], parts[2])]))
        };
        paths.split(' ').map(put).collect::<Vec<_>>().last().unwrap().first_event_id
    }

    fn fork(&self, parent: &str, name: &str) {
        self.apply_catalog_op(name, CatalogOp::Fork { parent: parent.into() }).wait().unwrap();
    }

    pub(crate) fn erased(&self) -> String {
        let paths = self.events(|event| {
            event.is_erased().then(|| [event.source, event.stream, event.record_key].join("/"))
        });
        paths.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn erasure_covers_earlier_matching_events() {
    for (path, erased) in [
        ("shop/users/a", "shop/users/a shop/users/a"),
        ("shop/users", "shop/users/a shop/users/b shop/users/a"),
        ("shop", "shop/users/a shop/users/b shop/orders/a shop/users/a"),
    ] {
        let log = Fixture::new();
        log.put("shop/users/a shop/users/b crm/users/a");
        log.seal().unwrap();
        log.put("shop/orders/a shop/users/a");
        let count = erased.split(' ').count() as u64;
        assert_eq!(log.preview_erasure(of(path)).unwrap().erased_events, count);
        assert_eq!(log.erased(), "");

        let done = log.erase(of(path)).unwrap();
        assert_eq!(done.erasure_event_id, log.reader().snapshot().head().frontier);
        log.put("shop/users/a");
        assert_eq!(
            (done.erased_events, &*log.erased(), log.find_verify_failure()),
            (count, erased, None)
        );
    }
}

#[test]
fn chain_and_receipts_verify_after_erasure() {
    let mut log = Fixture::new();
    let receipt = log.commit(build_order_batch("shop", "1"));
    let (head, hashes) = (log.reader().snapshot().head(), log.events(|event| event.event_hash));
    log.erase(of("shop")).unwrap();
    log.reopen();

    let retry = log.append(build_order_batch("shop", "1")).wait().unwrap();
    assert!(retry.duplicate && retry.appended == receipt);
    assert_eq!(
        (&log.events(|event| event.event_hash)[..1], &*log.erased()),
        (&*hashes, "shop/orders/a")
    );
    let checks = Checks { chain: true, against: Some(head) };
    let report = verify(&log.dir, log.options.clone(), checks, &mut |_, _| {}).unwrap();
    assert_eq!((report.failure, report.events_checked), (None, 2));
}

#[test]
fn redundant_erasure_logs_nothing() {
    let log = Fixture::new();
    log.put("shop/users/a shop/users/a shop/users/b");
    assert_eq!(log.erase(of("shop/users/c")).unwrap(), EraseReport::default());
    assert_eq!(log.erase(of("none")).unwrap(), EraseReport::default());
    let first = log.erase(of("shop/users/a")).unwrap();
    log.erase(of("shop/users/b")).unwrap();
    let again = log.erase(of("shop/users/a")).unwrap();
    assert_eq!(again, EraseReport { erased_events: 0, already_erased: 2, ..first });
    assert_eq!(log.count(), 5);
}

#[test]
fn erasure_covers_the_same_records_in_live_and_deleted_forks() {
    for (path, in_forks) in [
        ("shop/users/a", "gone/users/a deep/users/a"),
        ("shop/users/own", "gone/users/own"),
        ("shop/users", "gone/users/a deep/users/a"),
        ("shop", "gone/users/a deep/users/a deep/orders/a"),
    ] {
        let log = Fixture::new();
        log.put("shop/users/a shop/orders/a crm/users/z");
        log.fork("shop", "gone");
        log.put("gone/users/a gone/users/own");
        log.fork("gone", "deep");
        log.apply_catalog_op("gone", CatalogOp::Delete).wait().unwrap();
        log.fork("crm", "other");
        // The name is another tenant's now, and so is what is forked from it.
        log.put("deep/users/a deep/orders/a other/users/a gone/users/a");
        log.fork("gone", "stranger");
        log.put("stranger/users/a");

        log.erase(of(path)).unwrap();
        let erased = log.erased();
        let forks: Vec<_> = erased.split(' ').filter(|path| !path.starts_with("shop")).collect();
        assert_eq!((&*forks.join(" "), log.find_verify_failure()), (in_forks, None), "{path}");
    }
}

#[test]
fn erasure_in_a_fork_reports_ancestors_that_retain_payloads() {
    let log = Fixture::new();
    log.put("shop/users/a shop/users/b");
    log.fork("shop", "trial");
    log.put("trial/users/a shop/users/c");
    log.fork("trial", "deep");
    log.fork("deep", "leaf");
    log.put("leaf/users/b leaf/users/c");

    let held = |erased: &EraseReport| {
        erased.still_held_by.iter().map(|name| name.to_string()).collect::<Vec<_>>()
    };
    let first = log.erase(of("deep/users/a")).unwrap();
    assert_eq!((first.erased_events, first.hidden_events), (0, 2));
    assert_eq!(held(&first), ["shop", "trial"]);
    let again = log.erase(of("deep/users/a")).unwrap();
    assert_eq!(again, EraseReport { hidden_events: 0, already_erased: 2, ..first });

    log.erase(of("trial/users/a")).unwrap();
    // `deep` inherited b, and never had c.
    assert_eq!(held(&log.erase(of("deep")).unwrap()), ["shop"]);
    assert_eq!((&*log.erased(), log.find_verify_failure()), ("trial/users/a leaf/users/b", None));
}

#[test]
fn a_name_that_was_used_again_counts_each_event_once() {
    let log = Fixture::new();
    let delete = |name| log.apply_catalog_op(name, CatalogOp::Delete).wait().unwrap();
    log.put("shop/users/a");
    log.fork("shop", "trial");
    delete("trial");
    log.fork("shop", "trial");
    assert_eq!(log.erase(of("trial")).unwrap().hidden_events, 1);

    // The trial takes the place of its parent.
    log.put("trial/users/a");
    delete("shop");
    log.fork("trial", "shop");
    let done = log.erase(of("shop/users/a")).unwrap();
    assert_eq!((done.erased_events, done.hidden_events, done.still_held_by.len()), (2, 0, 0));
    assert_eq!((&*log.erased(), log.find_verify_failure()), ("shop/users/a trial/users/a", None));
}

#[test]
fn erasure_by_event_ids_covers_only_those_events() {
    let log = Fixture::new();
    let ids =
        ["shop/users/a", "shop/users/a", "shop/orders/x", "crm/users/a"].map(|path| log.put(path));
    log.fork("shop", "trial");
    log.put("trial/users/a");
    let named = |path, ids: &[EventId]| EraseRequest {
        event_ids: Some(ids.iter().copied().collect()),
        ..of(path)
    };

    let unknown = parse("00000000-0000-7000-8000-000000000000");
    for (path, wrong) in [("shop", ids[3]), ("shop/users", ids[2]), ("shop", unknown)] {
        let refusal = log.erase(named(path, &[ids[0], wrong])).unwrap_err();
        assert_matches!(refusal, Error::NotErasable { event_id, .. } if event_id == wrong);
    }
    assert_eq!(log.erase(named("trial", &ids[..1])).unwrap().hidden_events, 1);
    assert_eq!(log.erased(), "");
    assert_eq!(log.erase(named("shop", &ids[1..3])).unwrap().erased_events, 2);
    assert_eq!(log.events(|event| event.is_erased())[..4], [false, true, true, false]);
    assert_eq!((&*log.erased(), log.find_verify_failure()), ("shop/users/a shop/orders/x", None));
}

#[test]
fn the_logs_own_events_and_lineage_markers_are_kept() {
    let log = Fixture::new();
    let last = log.put("old/users/a");
    log.retire(parse("old")).wait().unwrap();
    log.commit(batch("new", "1", &[marker("old", last), event("users", "a")]));
    for request in [
        of("system"),
        of(&format!("new/{LINEAGE_STREAM}")),
        EraseRequest { stream: None, ..of("new/users/a") },
        EraseRequest { event_ids: Some([].into()), ..of("new") },
    ] {
        assert_matches!(log.erase(request), Err(Error::InvalidErasure { .. }));
    }
    for source in ["old", "new"] {
        assert_eq!(log.erase(of(source)).unwrap().erased_events, 1);
    }
    assert_eq!((&*log.erased(), log.find_verify_failure()), ("old/users/a new/users/a", None));
}

#[test]
fn a_write_cannot_bring_back_a_row_that_was_erased_after_it_was_read() {
    for (tenant, path) in [("shop", "shop/users/a"), ("trial", "shop"), ("trial", "trial/users")] {
        let log = Fixture::new();
        log.put("shop/users/a");
        log.fork("shop", "trial");
        let write = |key, read| {
            let tenant = Tenant::at(&log.reader().snapshot(), tenant, Position(read)).unwrap();
            let mut rows = RowWrite::new(&tenant, Position(read));
            rows.push("users", key, Some(&parse("1")), None).unwrap();
            log.write(rows)
        };
        log.erase(of(path)).unwrap();
        assert_rejected!(write("a", 2), Error::RowConflict { id, .. } if &**id == "a");
        write("b", 2).wait().unwrap();
        write("a", 3).wait().unwrap();
    }
}
