//! Enough rows for trees of several levels, merges of files, and scans in several partitions.

use std::collections::BTreeMap;

use crate::fixture::{Fixture, batch};

type Model = BTreeMap<String, u32>;

fn check(fixture: &Fixture, at: &str, model: &Model) {
    let ids = |stages: &str| fixture.rows(at, &format!("rows |> {stages} |> select {{ id }}"));
    let listed = |rows: &mut dyn Iterator<Item = (&String, &u32)>, limit| {
        rows.take(limit).map(|(id, _)| format!(r#"{{"id":"{id}"}}"#)).collect::<Vec<_>>().join(" ")
    };
    let total = format!(r#"{{"n":{},"t":{}}}"#, model.len(), model.values().sum::<u32>());
    assert_eq!(fixture.rows(at, "rows |> group { n: count(), t: sum(v) }"), total);
    assert_eq!(ids("take 200"), listed(&mut model.iter(), 200));
    assert_eq!(ids("sort id desc |> take 200"), listed(&mut model.iter().rev(), 200));
    assert_eq!(
        ids("filter v + 0 == 7 |> take 3"),
        listed(&mut model.iter().filter(|row| *row.1 == 7), 3)
    );
    assert_eq!(
        ids("filter v == 7"),
        listed(&mut model.iter().filter(|row| *row.1 == 7), usize::MAX)
    );
    assert_eq!(
        ids("filter v < 50"),
        listed(&mut model.iter().filter(|row| *row.1 < 50), usize::MAX)
    );
    for start in ["123", "4"] {
        let expected = listed(&mut model.iter().filter(|row| row.0.starts_with(start)), usize::MAX);
        assert_eq!(ids(&format!(r#"filter id starts_with "{start}""#)), expected);
    }
}

#[test]
fn large_collection_matches_a_map_on_every_access_path() {
    let fixture = Fixture::with_schema("schema rows { v: Int indexed }");
    let (mut rng, mut model, mut pinned) = (fastrand::Rng::with_seed(1), Model::new(), Vec::new());
    for (round, events) in [9000, 9000, 5000, 9000, 700, 30, 1].into_iter().enumerate() {
        let tenant = if round < 3 { "default" } else { "trial" };
        if round == 3 {
            fixture.run("tenant fork default trial").unwrap();
        }
        let events = (0..events).map(|_| {
            let (id, value) = (format!("{}{}", rng.u32(..50_000), "-".repeat(40)), rng.u32(..2000));
            let row = format!("rows/{id}");
            if rng.u8(..8) == 0 {
                model.remove(&id);
                return (row, "deleted", "null".into());
            }
            model.insert(id, value);
            (row, "upserted", format!(r#"{{"v":{value}}}"#))
        });
        fixture.log().append(batch(tenant, events)).wait().unwrap();
        fixture.rows(tenant, "rows |> filter v == 0");
        pinned.push((format!("{tenant}:@{}", fixture.head()), model.clone()));
    }
    assert!(model.len() > 20_000);
    check(&fixture, "trial", &model);
    let fixture = Fixture::open(fixture.stop(), None);
    for (at, model) in [5, 3, 1].map(|round| &pinned[round]) {
        check(&fixture, at, model);
    }
    assert_eq!(fixture.rows("trial", "log() |> count"), r#"{"count":9731}"#);
}
