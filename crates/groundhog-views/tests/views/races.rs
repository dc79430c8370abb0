//! Conflicting concurrent writers.

use std::assert_matches;
use std::thread;

use groundhog_domain::store::Position;
use groundhog_domain::{self as domain, CatalogOp, RowWrite, Tenant};
use groundhog_views::Error;

use crate::fixture::{Fixture, batch};

#[test]
fn concurrent_transfers_keep_their_total() {
    let fixture = &Fixture::new();
    (0..4).for_each(|id| _ = fixture.put("bank", &format!("accounts/{id}"), r#"{"balance":100}"#));
    let transfer = |seed| {
        let (mut rng, mut moved) = (fastrand::Rng::with_seed(seed), [0; 4]);
        for _ in 0..40 {
            let (from, to, amount) = (rng.usize(..4), rng.usize(..4), rng.i32(1..20));
            let change = |id, by| {
                format!(
                    r#"accounts |> filter id == "{id}" |> update {{ balance: balance + {by} }}"#
                )
            };
            match fixture.query(
                "bank",
                &format!("atomic {{ {}; {} }}", change(from, -amount), change(to, amount)),
            ) {
                Ok(_) => {
                    [(from, -amount), (to, amount)].into_iter().for_each(|(id, by)| moved[id] += by)
                }
                Err(error) => assert!(error.to_string().starts_with("atomic conflict"), "{error}"),
            }
            assert_eq!(
                fixture.rows("bank", "accounts |> group { t: sum(balance) }"),
                r#"{"t":400}"#
            );
        }
        moved
    };
    let moved = thread::scope(|scope| {
        [0, 1, 2, 3]
            .map(|seed| scope.spawn(move || transfer(seed)))
            .map(|thread| thread.join().unwrap())
    });
    let balance = |id: usize| 100 + moved.iter().map(|moved| moved[id]).sum::<i32>();
    let expected = [0, 1, 2, 3].map(|id| format!(r#"{{"balance":{}}}"#, balance(id)));
    assert_eq!(fixture.rows("bank", "accounts |> select { balance }"), expected.join(" "));
}

#[test]
fn a_lone_pipeline_is_retried_and_never_overwrites_an_append_that_it_did_not_see() {
    let fixture = &Fixture::new();
    fixture.put("shop", "items/a", r#"{"bumps":0,"edition":0}"#);
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                (0..30)
                    .for_each(|_| _ = fixture.rows("shop", "items |> update { bumps: bumps + 1 }"))
            });
        }
        for edition in 1..=30 {
            fixture.put("shop", "items/a", &format!(r#"{{"bumps":0,"edition":{edition}}}"#));
        }
    });
    let history =
        fixture.query("shop", "log() |> select { e: payload.edition, b: payload.bumps }").unwrap();
    let state = |row: &String| {
        let row: serde_json::Value = row.parse().unwrap();
        (row["e"].as_u64().unwrap(), row["b"].as_u64().unwrap())
    };
    let states: Vec<_> = history.rows.iter().map(state).collect();
    assert_eq!(states.len(), 121);
    for pair in states.windows(2) {
        let (edition, bumps) = pair[0];
        assert!([(edition, bumps + 1), (edition + 1, 0)].contains(&pair[1]), "{pair:?}");
    }
}

/// Reads, lets `meanwhile` stage something that is not flushed yet, and writes `users/a` and others.
fn write_after<T>(
    others: usize,
    meanwhile: impl FnOnce(&Fixture) -> domain::Pending<T>,
) -> Option<Error> {
    let fixture = Fixture::new();
    let read = Position(fixture.put("shop", "users/a", "1"));
    let tenant = Tenant::at(&fixture.log().reader().snapshot(), "shop", read).unwrap();
    let mut write = RowWrite::new(&tenant, read);
    for (collection, id) in [("orders", "b"), ("users", "a"), ("users", "c")] {
        write.push(collection, id, None, None).unwrap();
    }

    let others = (0..others).map(|id| (format!("users/{id}"), "upserted", "1".into()));
    fixture.log().append(batch("shop", others)).wait().unwrap();
    let (durable, _unflushed) = (fixture.head(), meanwhile(&fixture));
    assert_eq!(fixture.head(), durable);
    fixture.log().write(write).wait().err().map(Error::from)
}

#[test]
fn write_that_conflicts_with_a_staged_event_is_rejected() {
    for others in [1, 500] {
        let append = |source, row: &str, kind| {
            let event = (row.into(), kind, "2".into());
            write_after(others, |fixture| fixture.log().append(batch(source, [event])))
        };
        let op = |op| write_after(others, |fixture| fixture.log().apply_catalog_op("shop", op));
        for refusal in [
            append("shop", "users/a", "upserted"),
            append("shop", "users/a", "deleted"),
            append("shop", "users/c", "upserted"),
            append("shop", "orders/b", "upserted"),
            op(CatalogOp::Suspend),
            op(CatalogOp::Delete),
        ] {
            assert_matches!(refusal, Some(Error::Conflict(_)));
        }
        for refusal in [
            append("shop", "users/a", "viewed"),
            append("shop", "orders/a", "upserted"),
            append("shop", "users/b", "upserted"),
            append("other", "users/a", "upserted"),
            op(CatalogOp::Snapshot { name: "s".into() }),
        ] {
            assert!(refusal.is_none(), "{refusal:?}");
        }
    }
}
