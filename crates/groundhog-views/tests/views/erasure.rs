//! Erased rows, in results, diffs and tails.

use std::iter::successors;

use groundhog_domain::EraseRequest;
use groundhog_domain::store::Position;
use groundhog_views::ChangeOp;
use groundhog_views::query::Options;

use crate::erasure_state::indexed;
use crate::fixture::Fixture;

pub(crate) const SCHEMA: &str = "schema users { email: Text indexed }";
pub(crate) const BY_EMAIL: &str =
    r#"users |> filter email == "ada@secret.example" |> select { id }"#;
pub(crate) const IDS: &str = "users |> select { id }";

/// `SOURCE`, `SOURCE/STREAM` or `SOURCE/STREAM/KEY`.
pub(crate) fn of(path: &str) -> EraseRequest {
    let mut parts = path.split('/');
    let all = EraseRequest::source(parts.next().unwrap().parse().unwrap());
    let stream = parts.next().map(|name| name.parse().unwrap());
    EraseRequest { stream, record_key: parts.next().map(|key| key.parse().unwrap()), ..all }
}

fn named(fixture: &Fixture, source: &str, positions: &[u64]) -> EraseRequest {
    let log = fixture.log().reader().snapshot();
    let id = |&at| log.event(Position(at), |event| event.event_id).unwrap().unwrap();
    EraseRequest { event_ids: Some(positions.iter().map(id).collect()), ..of(source) }
}

fn tail(
    fixture: &Fixture,
    tenant: &str,
    collection: Option<&str>,
    after: u64,
    limit: usize,
) -> String {
    let page = fixture
        .views
        .open_change_feed(tenant, collection, after)
        .unwrap()
        .poll(limit, &Default::default())
        .unwrap();
    let changes = page.events.iter().map(|change| {
        let [collection, id] =
            [&change.collection, &change.id].map(|name| name.as_deref().unwrap_or("*"));
        format!("{}{:?}:{collection}/{id} ", change.lsn, change.op)
    });
    format!("{}until {}", changes.collect::<String>(), page.cursor)
}

#[test]
fn an_erased_version_leaves_no_row_and_brings_back_no_older_one() {
    let fixture = Fixture::new();
    (1..=3).for_each(|value| _ = fixture.put("shop", "users/a", &value.to_string()));
    let values =
        || [1, 2, 3].map(|at| fixture.rows(&format!("shop:@{at}"), "users |> select { value }"));
    fixture.views.erase(named(&fixture, "shop", &[2])).unwrap();
    assert_eq!(values(), [r#"{"value":1}"#, "", r#"{"value":3}"#]);
    fixture.views.erase(named(&fixture, "shop", &[3])).unwrap();
    assert_eq!(
        (values(), &*fixture.rows("shop", "users")),
        ([r#"{"value":1}"#, "", ""].map(String::from), "")
    );

    assert_eq!(
        fixture.rows("shop", "log() |> take 2 |> select { payload, erased }"),
        r#"{"payload":1,"erased":null} {"payload":null,"erased":true}"#
    );
    let events = fixture.query("shop", "log()").unwrap().rows;
    assert!(!events[0].contains("erased") && events[1].contains(r#""erased":true"#), "{events:?}");
    fixture.rows("shop", r#"users |> insert { id: "a" }"#);
    assert_eq!(fixture.rows("shop", IDS), r#"{"id":"a"}"#);
}

#[test]
fn a_fork_hides_what_its_parent_still_shows() {
    let fixture = indexed();
    fixture.run("tenant fork shop trial; tenant fork shop other; tenant fork trial deep").unwrap();
    fixture.run("tenant snapshot trial before").unwrap();
    fixture.views.erase(of("trial/users/ada")).unwrap();
    fixture.run("tenant fork trial later").unwrap();
    for _ in 0..2 {
        for at in ["trial", "trial:before", "deep", "later"] {
            assert_eq!(
                [fixture.rows(at, IDS), fixture.rows(at, BY_EMAIL)],
                [r#"{"id":"bo"}"#, ""],
                "{at}"
            );
        }
        for at in ["shop", "other"] {
            assert_eq!(fixture.rows(at, BY_EMAIL), r#"{"id":"ada"}"#, "{at}");
        }
    }
    assert_eq!(
        fixture.views.collections("deep", None, &Default::default()).unwrap()[0].row_estimate,
        1
    );
}

#[test]
fn diff_omits_erased_rows() {
    let fixture = Fixture::new();
    for row in ["users/kept", "users/a", "users/a", "users/b"] {
        fixture.put("shop", row, &fixture.head().to_string());
    }
    let diff = |from: &str| {
        let (from, to) = (from.parse().unwrap(), "@4".parse().unwrap());
        let diff = fixture.views.diff("shop", "users", &from, &to, 9, &Options::default()).unwrap();
        [diff.added, diff.removed, diff.changed].map(|ids| ids.join(" "))
    };
    assert_eq!([diff("@1"), diff("@2")], [["a b", "", ""], ["b", "", "a"]]);
    fixture.views.erase(of("shop/users/a")).unwrap();
    assert_eq!([diff("@1"), diff("@2")], [["b", "", ""]; 2]);
}

#[test]
fn change_feed_reports_each_erasure_of_its_tenant() {
    let fixture = Fixture::new();
    for row in ["users/a", "users/b", "users/c", "orders/a"] {
        fixture.put("shop", row, "1");
    }
    fixture.run("tenant fork shop trial").unwrap();
    fixture.put("trial", "users/own", "1");
    fixture.views.erase(of("shop/users/a")).unwrap();
    fixture.views.erase(named(&fixture, "shop", &[2, 3])).unwrap();
    fixture.put("shop", "users/a", "2");
    fixture.views.erase(of("trial/orders")).unwrap();

    let erasures = "7Erase:users/a 8Erase:users/*";
    assert_eq!(
        tail(&fixture, "shop", None, 0, 9),
        format!("4Insert:orders/a {erasures} 9Insert:users/a until 10")
    );
    assert_eq!(
        tail(&fixture, "trial", None, 0, 9),
        format!("6Insert:users/own {erasures} 10Erase:orders/* until 10")
    );
    assert_eq!(tail(&fixture, "trial", Some("orders"), 0, 9), "10Erase:orders/* until 10");
    assert_eq!(tail(&fixture, "shop", None, 6, 1), "7Erase:users/a until 7");
    assert_eq!(tail(&fixture, "shop", None, 7, 1), "8Erase:users/* until 8");

    fixture.views.erase(of("shop")).unwrap();
    let page = fixture
        .views
        .open_change_feed("shop", Some("users"), 10)
        .unwrap()
        .poll(9, &Default::default())
        .unwrap();
    assert_eq!(
        serde_json::to_string(&page).unwrap(),
        r#"{"cursor":11,"events":[{"lsn":11,"op":"erase","collection":null,"id":null}]}"#
    );
    assert_eq!(fixture.rows("trial", IDS), r#"{"id":"own"}"#);
}

#[test]
fn erasure_by_event_ids_is_one_change_with_the_narrowest_scope() {
    // The erased positions, then the change in all collections, in `users` and in the fork.
    for (positions, expected) in [
        (&[1][..], ["users/a", "users/a", "users/a"]),
        (&[1, 2], ["users/a", "users/a", "users/a"]),
        (&[1, 3, 2], ["users/*", "users/*", "users/*"]),
        (&[1, 4], ["*/*", "users/a", "*/*"]),
        (&[1, 3, 4], ["*/*", "users/*", "*/*"]),
        (&[4], ["orders/a", "", "orders/a"]),
        (&[1, 6], ["users/*", "users/*", "users/a"]),
        (&[6], ["users/c", "users/c", ""]),
    ] {
        let fixture = Fixture::new();
        for row in ["users/a", "users/a", "users/b", "orders/a"] {
            fixture.put("shop", row, "1");
        }
        fixture.run("tenant fork shop trial").unwrap();
        fixture.put("shop", "users/c", "1");
        fixture.views.erase(named(&fixture, "shop", positions)).unwrap();

        let actual = [("shop", None), ("shop", Some("users")), ("trial", None)]
            .map(|(tenant, collection)| tail(&fixture, tenant, collection, 6, 9));
        let expected = expected.map(|scope| match scope {
            "" => "until 7".to_owned(),
            _ => format!("7Erase:{scope} until 7"),
        });
        assert_eq!(actual, expected, "positions {positions:?}");
    }
}

#[test]
fn resuming_after_each_lsn_returns_every_change_once() {
    let fixture = Fixture::new();
    for row in ["users/a", "users/b", "orders/a", "orders/b"] {
        fixture.put("shop", row, "1");
    }
    // The second `shop` has an ancestor of its own name.
    fixture.run("tenant fork shop trial; tenant delete shop; tenant fork trial shop").unwrap();
    fixture.rows("shop", "atomic { users |> update { value: 2 }; orders |> delete }");
    fixture.views.erase(named(&fixture, "shop", &[1, 2, 3])).unwrap();
    fixture.views.erase(of("trial/users")).unwrap();
    fixture.views.erase(of("shop/orders/b")).unwrap();
    fixture.put("shop", "users/c", "1");

    let poll = |after, limit| {
        let mut tail = fixture.views.open_change_feed("shop", None, after).unwrap();
        tail.poll(limit, &Options::default()).unwrap().events
    };
    let resumed: Vec<_> = successors(poll(0, 1).pop(), |last| poll(last.lsn, 1).pop()).collect();
    assert_eq!(resumed, poll(0, 100));
    assert_eq!(resumed.iter().filter(|change| change.op == ChangeOp::Erase).count(), 3);
}
