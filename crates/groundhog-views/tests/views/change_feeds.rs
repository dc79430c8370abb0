//! Following changes.

use std::assert_matches;
use std::collections::HashSet;
use std::thread;

use groundhog_views::{ChangeOp, Error};

use crate::fixture::Fixture;

#[test]
fn change_feed_reports_each_operation_including_inherited_ones() {
    let fixture = Fixture::new();
    fixture.put("shop", "users/a", "1");
    fixture.append("shop", "users/b", "deleted", "null");
    fixture.append("shop", "users/a", "viewed", "1");
    fixture.run("tenant fork shop trial").unwrap();
    fixture.put("shop", "users/b", "1");
    fixture.put("trial", "users/a", "2");
    fixture.put("trial", "orders/a", "1");
    fixture.append("trial", "users/a", "deleted", "null");
    fixture.put("trial", "users/a", "3");
    fixture.put("other", "users/a", "1");

    let poll = |collection, after, limit| {
        let page = fixture
            .views
            .open_change_feed("trial", collection, after)
            .unwrap()
            .poll(limit, &Default::default())
            .unwrap();
        let events = page.events.iter().map(|event| format!("{}{:?}", event.lsn, event.op));
        format!("{} until {}", events.collect::<Vec<_>>().join(" "), page.cursor)
    };
    assert_eq!(poll(None, 0, 9), "1Insert 6Update 7Insert 8Delete 9Insert until 10");
    assert_eq!(poll(None, 0, 1), "1Insert until 1");
    assert_eq!(poll(Some("users"), 1, 2), "6Update 8Delete until 8");
    assert_eq!(poll(None, 99, 9), " until 99");
    let page = fixture
        .views
        .open_change_feed("trial", Some("orders"), 0)
        .unwrap()
        .poll(9, &Default::default())
        .unwrap();
    assert_eq!(
        serde_json::to_string(&page).unwrap(),
        r#"{"cursor":10,"events":[{"lsn":7,"op":"insert","collection":"orders","id":"a"}]}"#
    );
}

#[test]
fn change_feed_fails_after_its_tenant_is_deleted() {
    let fixture = Fixture::new();
    fixture.put("shop", "users/a", "1");
    let mut tail = fixture.views.open_change_feed("shop", None, 0).unwrap();
    fixture.run("tenant suspend shop").unwrap();
    assert_matches!(tail.poll(9, &Default::default()), Err(Error::Suspended(_)));
    fixture.run("tenant delete shop").unwrap();
    fixture.put("shop", "users/b", "1");
    assert_matches!(tail.poll(9, &Default::default()), Err(Error::UnknownTenant(_)));
}

#[test]
fn change_feed_resumed_during_writes_has_no_gap_or_duplicate() {
    let fixture = &Fixture::new();
    let write = || {
        let (mut rng, mut rows, mut changes) =
            (fastrand::Rng::with_seed(1), HashSet::new(), Vec::new());
        for _ in 0..300 {
            let (row, deletes) = (format!("c{}/{}", rng.u8(..2), rng.u8(..5)), rng.u8(..3) == 0);
            let lsn =
                fixture.append("default", &row, if deletes { "deleted" } else { "upserted" }, "1");
            changes.extend(match deletes {
                true => rows.remove(&row).then_some((lsn, ChangeOp::Delete)),
                false if rows.insert(row) => Some((lsn, ChangeOp::Insert)),
                false => Some((lsn, ChangeOp::Update)),
            });
        }
        changes
    };
    thread::scope(|scope| {
        let (writer, mut seen, mut cursor) = (scope.spawn(write), Vec::new(), 0);
        while cursor < 300 {
            let mut tail = fixture.views.open_change_feed("default", None, cursor).unwrap();
            tail.changed().wait().unwrap();
            let page = tail.poll(1 + seen.len() % 4, &Default::default()).unwrap();
            seen.extend(page.events.iter().map(|event| (event.lsn, event.op)));
            cursor = page.cursor;
        }
        assert_eq!(seen, writer.join().unwrap());
    });
}

#[test]
fn nonblocking_poll_returns_the_same_page_or_none() {
    let fixture = Fixture::new();
    let asks =
        [("shop", None, 9), ("shop", Some("users"), 9), ("shop", None, 1), ("bank", None, 9)];
    let write = |round: usize| {
        for (tenant, row) in [("shop", "orders/a"), ("shop", "users/a"), ("bank", "users/b")] {
            fixture.put(tenant, row, &round.to_string());
        }
    };
    write(0);
    let open = |(tenant, only, limit)| {
        ([(); 3].map(|()| fixture.views.open_change_feed(tenant, only, 0).unwrap()), limit)
    };
    let (mut tails, mut hurried) = (asks.map(open), 0);
    for round in 1..20 {
        write(round);
        for ([patient, others @ ..], limit) in &mut tails {
            let page = patient.poll(*limit, &Default::default()).unwrap();
            for tail in others {
                let at_once = tail.try_poll(*limit).inspect(|_| hurried += 1);
                let slowly = || tail.poll(*limit, &Default::default()).unwrap();
                assert_eq!(at_once.unwrap_or_else(slowly), page);
            }
        }
    }
    assert!(hurried > 100, "{hurried}");
    fixture.run("tenant suspend bank").unwrap();
    assert_eq!(tails[3].0[1].try_poll(9), None);
}
