//! Index lookups skip the entries of deleted and replaced rows.

use std::collections::BTreeMap;

use groundhog_views::query::{Options, Query};

use crate::fixture::{Fixture, batch, build_request};

const SCHEMA: &str = "schema jobs { state: Int indexed }";

/// Sets the state of each ID, or deletes the row if that is `None`.
fn write_jobs(fixture: &Fixture, tenant: &str, jobs: impl IntoIterator<Item = (u32, Option<u32>)>) {
    let events = jobs.into_iter().map(|(id, state)| match state {
        Some(state) => (format!("jobs/{id:05}"), "upserted", format!(r#"{{"state":{state}}}"#)),
        None => (format!("jobs/{id:05}"), "deleted", "null".into()),
    });
    fixture.log().append(batch(tenant, events)).wait().unwrap();
}

/// A non-blocking query examines a bounded number of index entries, so it serves as a counter.
#[test]
fn repeated_lookup_does_not_examine_entries_of_deleted_or_replaced_rows() {
    const TEXT: &str = "jobs |> filter state == 0 |> count";
    let fixture = Fixture::with_schema(SCHEMA);
    write_jobs(&fixture, "default", (0..3000).map(|id| (id, Some(0))));
    let pin = format!("default:@{}", fixture.head());
    fixture.run("tenant fork default before").unwrap();
    let finished = (0..3000).filter(|id| id % 1000 != 500);
    write_jobs(&fixture, "default", finished.map(|id| (id, (id % 2 == 0).then_some(1))));
    fixture.run("tenant fork default after").unwrap();

    for tenant in ["default", "after"] {
        assert_eq!(fixture.rows(tenant, TEXT), r#"{"count":3}"#);
        let (options, query) = (Options::default(), Query::parse(TEXT).unwrap());
        // It also has a time limit, which a descheduled thread can exceed.
        let try_query = || fixture.views.try_query(&build_request(tenant, &options), &query);
        assert!((0..100).any(|_| try_query().is_some()), "{tenant}");
        assert_eq!(fixture.rows(tenant, TEXT), r#"{"count":3}"#);
    }
    assert_eq!(fixture.rows(&pin, TEXT), r#"{"count":3000}"#);
    assert_eq!(fixture.rows("before", TEXT), r#"{"count":3000}"#);
}

#[test]
fn lookups_match_a_model_across_deletions_reinsertions_pins_and_forks() {
    let (fixture, mut rng) = (Fixture::with_schema(SCHEMA), fastrand::Rng::with_seed(1));
    let mut tenants = vec![("default".to_owned(), BTreeMap::<u32, u32>::new())];
    let mut pins = Vec::new();
    for round in 0..40 {
        let index = rng.usize(..tenants.len());
        if round % 10 == 9 {
            fixture.run(&format!("tenant fork {} fork{round}", tenants[index].0)).unwrap();
            tenants.push((format!("fork{round}"), tenants[index].1.clone()));
        }
        let (tenant, model) = &mut tenants[index];
        let start = rng.u32(..300);
        let mut jobs: Vec<_> = (start..start + 200).map(|id| (id, Some(rng.u32(..2)))).collect();
        jobs.extend((start..start + 200).filter(|_| rng.u8(..30) > 0).map(|id| (id, None)));
        for &(id, state) in &jobs {
            match state {
                Some(state) => model.insert(id, state),
                None => model.remove(&id),
            };
        }
        write_jobs(&fixture, tenant, jobs);
        // The first read of a tenant logs its migration, which the pin must include.
        fixture.rows(tenant, "jobs |> count");
        pins.push((format!("{tenant}:@{}", fixture.head()), model.clone()));

        for (target, model) in tenants.iter().chain([&pins[rng.usize(..pins.len())]]) {
            for (filter, states) in [("== 0", 0..1), (">= 0", 0..2), ("== 1", 1..2)] {
                let ids = model.iter().filter(|(_, state)| states.contains(*state));
                let expected: Vec<_> =
                    ids.map(|(id, _)| format!(r#"{{"id":"{id:05}"}}"#)).collect();
                let text = format!("jobs |> filter state {filter} |> select {{ id }}");
                assert_eq!(fixture.rows(target, &text), expected.join(" "), "{target} {filter}");
            }
        }
    }
}
