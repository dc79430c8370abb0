//! How the number of disk reads grows with the log.

use groundhog_domain::EraseRequest;
use groundhog_domain::store::{Digest, Head, Options};
use groundhog_views::query::TenantOp;

use crate::fixture::{Fixture, batch};
use crate::metered_disk::MeteredDisk;

const SEGMENT_BYTES: u64 = 64 << 10;

#[test]
fn first_query_after_restart_does_not_read_events_appended_since_last_query() {
    let disk = MeteredDisk::new();
    let options = || Options { segment_bytes: SEGMENT_BYTES, ..Options::default() };
    let query =
        |fixture: &Fixture| fixture.rows("default", r#"users |> filter id == "a" |> select { n }"#);
    let fixture = Fixture::open_on_disk(&disk, options());
    fixture.put("default", "users/a", r#"{"n":1}"#);
    query(&fixture);
    drop(fixture);

    let (fixture, mut rng) = (Fixture::open_on_disk(&disk, options()), fastrand::Rng::with_seed(1));
    for _ in 0..32 {
        let events = (0..32).map(|id| {
            let text: String = std::iter::repeat_with(|| rng.alphanumeric()).take(2048).collect();
            (format!("clicks/{id}"), "clicked", format!("\"{text}\""))
        });
        fixture.log().append(batch("web", events)).wait().unwrap();
        fixture.log().seal().unwrap();
    }
    drop(fixture);

    let fixture = Fixture::open_on_disk(&disk, options());
    let reads = disk.count_reads(|| assert_eq!(query(&fixture), r#"{"n":1}"#));
    assert!(reads.bytes < 6 * SEGMENT_BYTES, "{reads:?}");
}

#[test]
fn starts_with_accepts_every_earlier_head_and_rejects_other_heads() {
    let fixture = Fixture::new();
    let reader = fixture.log().reader();
    let mut heads = vec![reader.snapshot().head()];
    for index in 1..=20 {
        fixture.put("default", "users/a", "1");
        heads.push(reader.snapshot().head());
        if index % 7 == 0 {
            fixture.log().seal().unwrap();
        }
    }
    for head in heads {
        assert!(reader.starts_with(head).unwrap(), "{head:?}");
        assert!(!reader.starts_with(Head { count: head.count + 1, ..head }).unwrap(), "{head:?}");
        assert!(!reader.starts_with(Head { chain: Digest::of(b""), ..head }).unwrap(), "{head:?}");
    }
}

/// Returns the read counts of three operations on a sealed, uncached chain of `depth` forks.
fn count_fork_chain_reads(depth: usize) -> [(&'static str, u64); 3] {
    let disk = MeteredDisk::new();
    let fixture = Fixture::open_on_disk(&disk, Options { cache_bytes: 0, ..Options::default() });
    fixture.put("t0", "users/a", "0");
    for level in 1..=depth {
        let (tenant, fork) = (format!("t{}", level - 1), format!("t{level}"));
        fixture.views.apply(&TenantOp::Fork { tenant, fork: fork.clone() }).unwrap();
        fixture.put(&fork, "users/a", "1");
    }
    fixture.log().seal().unwrap();

    let list = disk.count_reads(|| assert_eq!(fixture.views.tenants().unwrap().len(), depth + 2));
    let search = disk
        .count_reads(|| assert_eq!(fixture.views.tenants_with("users").unwrap().len(), depth + 1));
    let erase = disk.count_reads(|| {
        let report = fixture.views.erase(EraseRequest::source("t0".parse().unwrap())).unwrap();
        assert_eq!(report.erased_events, depth as u64 + 1);
    });
    [("tenants", list.count), ("tenants_with", search.count), ("erase", erase.count)]
}

#[test]
fn listing_and_erasing_read_counts_are_linear_in_fork_depth() {
    let counts = count_fork_chain_reads(10).into_iter().zip(count_fork_chain_reads(40));
    let superlinear: Vec<_> = counts.filter(|(shallow, deep)| deep.1 >= 5 * shallow.1).collect();
    assert_eq!(superlinear, []);
}
