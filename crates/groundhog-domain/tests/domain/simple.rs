//! Entries: payloads that state only a source.

use std::assert_matches;

use groundhog_domain::store::{self, MAX_BATCH_EVENTS, Position, ValidationError};
use groundhog_domain::{Entries, Error, caller_source};

use crate::fixture::{Fixture, assert_rejected, build_order_batch, parse};

pub(crate) fn entries(sources: &[&str]) -> Entries {
    let mut entries = Entries::new();
    for (index, source) in sources.iter().enumerate() {
        entries.push(source, &parse(&index.to_string())).unwrap();
    }
    entries
}

#[test]
fn entries_keep_their_order_and_any_source() {
    let mut log = Fixture::new();
    log.commit(build_order_batch("shop", "1"));
    let sources = ["shop", "shop", "Front Desk ☎", "system", "crm", "groundhog.external", "shop"];
    let recorded = log.record(entries(&sources)).wait().unwrap();
    assert_eq!(recorded.first, Position(2));
    log.seal().unwrap();
    log.reopen();

    assert_eq!(
        log.events(|event| caller_source(event).to_owned()),
        [&["shop"], &sources[..]].concat()
    );
    let external = "groundhog.external";
    let filed_under = ["shop", "shop", external, external, "crm", external, "shop"];
    assert_eq!(log.events(|event| event.source.to_owned())[1..], filed_under);
    assert_eq!(log.events(|event| event.payload.to_vec())[1..].concat(), b"0123456");
    assert_eq!(log.events(|event| event.observed_at)[1..], [recorded.observed_at; 7]);
    assert_eq!(log.find_verify_failure(), None);
}

#[test]
fn a_retry_is_recorded_again_also_within_one_group() {
    let log = Fixture::new();
    let pending = [(); 2].map(|()| log.record(entries(&["shop", "crm"])));
    assert_eq!(pending.map(|pending| pending.wait().unwrap().first), [Position(1), Position(3)]);
    assert_eq!(log.find_verify_failure(), None);
}

#[test]
fn one_retired_source_rejects_all_entries() {
    let log = Fixture::new();
    log.record(entries(&["shop"])).wait().unwrap();
    log.retire(parse("shop")).wait().unwrap();
    assert_rejected!(log.record(entries(&["crm", "shop"])), Error::SourceRetired { .. });
    assert_eq!(log.count(), 2);
}

#[test]
fn entries_over_the_batch_limits_are_rejected() {
    let log = Fixture::new();
    assert_rejected!(
        log.record(Entries::new()),
        Error::Store(store::Error::Invalid(ValidationError::NoEvents))
    );

    let (mut full, null) = (entries(&["shop", "crm"].repeat(MAX_BATCH_EVENTS / 2)), parse("null"));
    assert_eq!(full.push("shop", &null), Err(ValidationError::TooManyEvents));

    let mut one = entries(&["shop"]);
    for source in [String::new(), "s".repeat(1025)] {
        assert_matches!(
            one.push(&source, &null),
            Err(ValidationError::Length { field: "source", .. })
        );
    }
    log.record(one).wait().unwrap();
    assert_eq!(log.count(), 1);
}
