//! The life of a tenant.

use std::assert_matches;

use groundhog_views::Error;
use groundhog_views::query::Options;

use crate::fixture::Fixture;

fn catalog(fixture: &Fixture) -> Vec<(String, u64, Option<u64>)> {
    let tenants = fixture.views.tenants().unwrap().into_iter();
    tenants.map(|tenant| (tenant.id, tenant.numeric_id, tenant.forked_from)).collect()
}

#[track_caller]
fn refused(fixture: &Fixture, script: &str, cause: &str) {
    let head = fixture.head();
    let outputs = fixture.run(script).unwrap_err().to_string();
    assert!(outputs.contains(cause), "{outputs}");
    assert_eq!(fixture.head(), head);
}

#[test]
fn a_tenant_starts_with_its_op_or_its_first_event() {
    let fixture = Fixture::new();
    assert_eq!(fixture.run("tenant create acme").unwrap(), ["created tenant 'acme' id=2"]);
    fixture.append("shop", "clicks/a", "clicked", "{}");
    fixture.run("tenant fork shop trial").unwrap();
    let expected =
        [("default", 1, None), ("acme", 2, None), ("shop", 3, None), ("trial", 4, Some(3))];
    assert_eq!(catalog(&fixture), expected.map(|(name, id, parent)| (name.into(), id, parent)));

    for name in ["default", "acme", "shop"] {
        refused(&fixture, &format!("tenant create {name}"), "already exists");
    }
    refused(&fixture, "tenant fork acme shop", "already exists");
    refused(&fixture, "tenant create system", "reserved");
    refused(&fixture, "tenant create Acme", "must match");
    refused(&fixture, "tenant delete default", "cannot be deleted");
    for op in ["fork none x", "snapshot none x", "suspend none", "resume none", "delete none"] {
        assert_matches!(fixture.run(&format!("tenant {op}")), Err(Error::UnknownTenant(_)), "{op}");
    }
    for name in ["none", "system", "No name", ""] {
        assert_matches!(fixture.query(name, "log()"), Err(Error::UnknownTenant(_)), "{name}");
    }
}

#[test]
fn suspension_closes_the_views_and_not_the_log() {
    let fixture = Fixture::new();
    fixture.put("shop", "users/a", "1");
    fixture.rows("shop", "users");
    fixture.run("tenant snapshot shop s; tenant suspend shop; tenant suspend shop").unwrap();
    let pin = "s".parse().unwrap();
    for refusal in [
        fixture.query("shop", "users").err(),
        fixture.query("shop:s", "users").err(),
        fixture.views.collections("shop", None, &Default::default()).err(),
        fixture.views.diff("shop", "users", &pin, &pin, 1, &Options::default()).err(),
        fixture.views.open_change_feed("shop", None, 0).err(),
    ] {
        assert_matches!(refusal, Some(Error::Suspended(_)));
    }
    assert!(fixture.views.tenants().unwrap()[1].suspended);
    assert!(
        fixture.views.schema("shop", &Options::default()).is_ok()
            && fixture.views.snapshots("shop").is_ok()
    );
    fixture.put("shop", "users/b", "2");
    fixture.run("tenant resume shop").unwrap();
    assert_eq!(fixture.rows("shop", "users |> count"), r#"{"count":2}"#);
}

#[test]
fn a_name_that_is_used_again_shows_nothing_of_the_deleted_tenant() {
    for restart in ["tenant create shop", "tenant fork default shop", ""] {
        let fixture = Fixture::new();
        fixture.put("shop", "users/a", "1");
        fixture.put("shop", "orders/a", "1");
        fixture.rows("shop", "users");
        let outputs =
            fixture.run("tenant snapshot shop s; tenant suspend shop; tenant delete shop").unwrap();
        assert!(outputs[2].contains("stay in the log") && outputs[2].contains("groundhog erase"));
        assert_matches!(fixture.query("shop", "users"), Err(Error::UnknownTenant(_)));
        assert_eq!(catalog(&fixture).len(), 1);

        fixture.run(restart).unwrap();
        fixture.put("shop", "users/b", "2");
        assert_eq!(catalog(&fixture)[1].1, 7);
        assert_eq!(fixture.rows("shop", "users"), r#"{"id":"b","value":2}"#);
        assert_eq!(fixture.rows("shop", "log() |> count"), r#"{"count":1}"#);
        assert_eq!(fixture.views.collections("shop", None, &Default::default()).unwrap().len(), 1);
        assert_eq!(fixture.views.snapshots("shop").unwrap(), []);
        assert_eq!(
            fixture
                .views
                .open_change_feed("shop", None, 0)
                .unwrap()
                .poll(9, &Default::default())
                .unwrap()
                .events
                .len(),
            1
        );
        assert!(fixture.query_error("shop:s", "users").contains("no snapshot"));
        assert!(fixture.query_error("shop:@2", "users").contains("before"));
        fixture.run("tenant snapshot shop s").unwrap();
    }
}

#[test]
fn a_fork_sees_no_later_writes_and_outlives_its_parent() {
    let fixture = Fixture::new();
    fixture.put("shop", "users/a", "1");
    fixture.put("shop", "users/b", "1");
    fixture.run("tenant fork shop child").unwrap();
    fixture.put("shop", "users/a", "2");
    fixture.rows("child", r#"users |> filter id == "b" |> delete"#);
    fixture.run("tenant fork child grandchild").unwrap();
    fixture.put("child", "users/c", "3");
    assert_eq!(fixture.rows("shop", "users"), r#"{"id":"a","value":2} {"id":"b","value":1}"#);
    fixture.run("tenant delete shop; tenant delete child; tenant fork grandchild shop").unwrap();
    for tenant in ["grandchild", "shop"] {
        assert_eq!(fixture.rows(tenant, "users"), r#"{"id":"a","value":1}"#);
    }
    let own =
        groundhog_domain::store::Filter { source: "grandchild".parse().ok(), ..Default::default() };
    assert_eq!(fixture.log().reader().snapshot().latest(&own).unwrap(), None);
}

#[test]
fn a_retired_source_can_be_read_and_forked_but_not_written() {
    let fixture = Fixture::new();
    fixture.put("shop", "users/a", "1");
    fixture.log().retire("shop".parse().unwrap()).wait().unwrap();
    fixture.run("tenant snapshot shop s; tenant fork shop next").unwrap();
    assert_eq!(fixture.rows("shop:s", "users"), fixture.rows("next", "users"));
    assert!(fixture.query_error("shop", "users |> delete").contains("retired"));
    fixture.rows("next", "users |> delete");
    fixture.run("tenant delete shop").unwrap();
    refused(&fixture, "tenant create shop", "retired");
    refused(&fixture, "tenant fork next shop", "retired");
    assert_eq!(crate::verify::find_violation(&fixture), None);
}
