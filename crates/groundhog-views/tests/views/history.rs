//! Snapshots, pins and diffs.

use std::assert_matches;
use std::sync::atomic::Ordering::Relaxed;

use groundhog_views::Error;
use groundhog_views::query::Options;
use groundhog_views::query::TenantOp;

use crate::fixture::Fixture;

#[test]
fn a_pin_is_a_name_a_position_or_a_time() {
    let fixture = Fixture::new();
    fixture.put("other", "users/a", "0");
    fixture.clock.0.store(1000, Relaxed);
    fixture.put("shop", "users/a", "1");
    fixture.run("tenant snapshot shop before").unwrap();
    fixture.clock.0.store(2000, Relaxed);
    fixture.put("shop", "users/a", "2");
    fixture.put("shop", "orders/a", "2");
    fixture.views.compact().unwrap();
    assert_eq!(fixture.log().stats().sealed.0, 5);

    let value = |pin| fixture.rows(&format!("shop:{pin}"), "users |> select { value }");
    for pin in ["@4", "@2026-01-01T00:00:02Z", "@2999-01-01"] {
        assert_eq!(value(pin), r#"{"value":2}"#, "{pin}");
    }
    for pin in ["before", "@2", "@2026-01-01T00:00:01.9999Z", "@2026-01-01 02:00:01+02"] {
        assert_eq!(value(pin), r#"{"value":1}"#, "{pin}");
    }
    for pin in ["none", "@1", "@6", "@2026-01-01T00:00:00Z", "@", "@-1", "@2026-01-01"] {
        assert_matches!(
            fixture.query(&format!("shop:{pin}"), "users"),
            Err(Error::InvalidPin(_)),
            "{pin}"
        );
    }
    assert!(fixture.query_error("shop:before", "users |> delete").contains("cannot write"));
    assert!(fixture.query_error("shop:before", "orders").contains("orders"));
    assert_eq!(
        fixture
            .views
            .collections("shop", Some(&"before".parse().unwrap()), &Default::default())
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_snapshots_name_is_used_once_for_each_tenant() {
    let fixture = Fixture::new();
    fixture.put("shop", "users/a", "1");
    fixture
        .run("tenant snapshot shop b; tenant snapshot default b; tenant fork shop trial")
        .unwrap();
    fixture.put("shop", "orders/a", "1");
    fixture.run("tenant snapshot shop a").unwrap();
    assert_eq!(
        serde_json::to_string(&fixture.views.snapshots("shop").unwrap()).unwrap(),
        r#"[{"name":"b","pages":1,"created_at":1767225600,"lsn":2},{"name":"a","pages":2,"created_at":1767225600,"lsn":6}]"#
    );
    assert_eq!(fixture.views.snapshots("trial").unwrap(), []);
    for name in ["a", "", "@1", " a", "a\nb", &"x".repeat(129)] {
        let op = TenantOp::Snapshot { tenant: "shop".into(), snapshot: name.into() };
        assert_matches!(fixture.views.apply(&op), Err(Error::Rejected(_)), "{name:?}");
    }
}

#[test]
fn a_diff_compares_content() {
    let fixture = Fixture::new();
    for id in ["same", "restored", "gone", "z", "y"] {
        fixture.put("shop", &format!("users/{id}"), "1");
    }
    fixture.run("tenant fork shop trial; tenant snapshot trial a").unwrap();
    for id in ["restored", "gone", "never"] {
        fixture.append("trial", &format!("users/{id}"), "deleted", "null");
    }
    for (id, value) in
        [("same", "1.0"), ("restored", "1"), ("z", "2"), ("y", "2"), ("new", "1"), ("brief", "1")]
    {
        fixture.put("trial", &format!("users/{id}"), value);
    }
    let end = format!("@{}", fixture.append("trial", "users/brief", "deleted", "null"));
    fixture.put("trial", "users/later", "1");

    let diff = |collection, from: &str, to: &str, limit| {
        let diff = fixture.views.diff(
            "trial",
            collection,
            &from.parse()?,
            &to.parse()?,
            limit,
            &Options::default(),
        );
        diff.map(|diff| serde_json::to_string(&diff).unwrap())
    };
    let users = |from, to, limit| diff("users", from, to, limit).unwrap();
    assert_eq!(users("a", &end, 2), r#"{"added":["new"],"removed":["gone"],"changed":["y","z"]}"#);
    assert_eq!(
        users(&end, "a", 1),
        r#"{"added":["gone"],"removed":["new"],"changed":["y"],"truncated":true}"#
    );
    assert_eq!(users("a", "a", 1), r#"{"added":[],"removed":[],"changed":[]}"#);
    assert_matches!(diff("users", "@1", "a", 1), Err(Error::InvalidPin(_)));
    assert_matches!(diff("user", "a", "a", 1), Err(Error::Query(error)) if error.code() == "unknown_collection");
}
