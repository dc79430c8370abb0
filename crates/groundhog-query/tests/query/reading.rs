//! What a query asks of its tenant, and how much of it it reads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use groundhog_query::{
    Access, Error, ErrorKind, EventFilter, MemoryTenant, Options, Query, Request, Scan, Schemas,
    Target, Tenant, Visit,
};

/// Notes requests, counts the rows read, and can fail.
#[derive(Default)]
struct Spy {
    inner: MemoryTenant,
    requests: Mutex<Vec<(Target, bool)>>,
    rows_read: AtomicUsize,
    broken_partition: Option<usize>,
}

struct Spied<'a>(&'a Spy, Box<dyn Scan + 'a>);

impl Tenant for Spy {
    fn name(&self) -> &str {
        self.inner.name()
    }

    fn has_collection(&self, collection: &str) -> Result<bool, Error> {
        self.inner.has_collection(collection)
    }

    fn collections(&self) -> Result<Vec<String>, Error> {
        self.inner.collections()
    }

    fn has_index(&self, collection: &str, field: &str) -> bool {
        self.inner.has_index(collection, field)
    }

    fn scan<'a>(&'a self, request: &Request<'a>) -> Result<Box<dyn Scan + 'a>, Error> {
        self.requests.lock().unwrap().push((request.target.clone(), request.needs_payload));
        Ok(Box::new(Spied(self, self.inner.scan(request)?)))
    }

    fn new_id(&self) -> String {
        self.inner.new_id()
    }

    fn admit(&self, collection: &str, id: &str) -> Result<(), String> {
        self.inner.admit(collection, id)
    }
}

impl Scan for Spied<'_> {
    fn partitions(&self) -> usize {
        self.1.partitions()
    }

    fn is_ordered(&self) -> bool {
        self.1.is_ordered()
    }

    fn read(&self, partition: usize, visit: &mut Visit<'_>) -> Result<(), Error> {
        if self.0.broken_partition == Some(partition) {
            return Err(Error::storage("the disk is gone"));
        }
        self.1.read(partition, &mut |row| {
            self.0.rows_read.fetch_add(1, Ordering::Relaxed);
            visit(row)
        })
    }
}

fn spy() -> Spy {
    let mut inner = crate::numbered(1000);
    inner.partition_rows = 100;
    inner.indexed = Schemas::parse("schema rows { k: Int, n: Int indexed }").unwrap();
    Spy { inner, ..Spy::default() }
}

/// The requests, each with whether it needs payloads, and the number of rows read.
fn watch(text: &str) -> (Vec<(Target, bool)>, usize) {
    let (spy, mut options) = (spy(), Options::default());
    options.limits.threads = 1;
    Query::parse(text).unwrap().run(&spy, &spy.inner.indexed, &options).unwrap();
    (spy.requests.into_inner().unwrap(), spy.rows_read.into_inner())
}

#[test]
fn queries_read_only_the_rows_that_they_need() {
    for (text, rows) in [
        (r#"rows |> filter id == "000007""#, 1),
        (r#"rows |> filter id == "000007" or id == "000009""#, 2),
        (r#"rows |> filter id starts_with "00001" and k > 2"#, 10),
        ("rows |> filter n >= 10 |> sort k |> filter 13 > n", 3),
        ("rows |> filter n in [1, 2, 2] |> update { k: 0 }", 2),
        ("rows |> skip 2 |> take 3", 5),
        ("rows |> filter k == 9 |> take 2", 20),
        ("log() |> sort _lsn desc |> take 4", 4),
        ("rows |> take 2 |> join rows as other on id == other.id", 4),
        ("rows |> take 2 |> join rows as other on k == other.n", 4),
        // The index's keys of the other type are read once, for the warning.
        ("rows |> take 5 |> join rows as other on [text(k)][0] == other.n", 1005),
        ("rows |> filter k == 1", 1000),
    ] {
        assert_eq!(watch(text).1, rows, "{text}");
    }
}

#[test]
fn counting_needs_no_payloads() {
    let all = Target::Collection { name: "rows".into(), access: Access::All };
    assert_eq!(watch("rows |> count").0, [(all.clone(), false)]);
    assert_eq!(watch("rows |> filter k == 1 |> count").0, [(all, true)]);
}

#[test]
fn filters_of_the_log_are_pushed_down() {
    let text = r#"log() |> filter stream == "rows" and _lsn > 2.5 and _lsn < 9
                        |> filter "upserted" == kind and record_key == "000004""#;
    let filter = EventFilter {
        stream: Some("rows".into()),
        record_key: Some("000004".into()),
        kind: Some("upserted".into()),
        lsn: 3..=8,
    };
    assert_eq!(watch(text), (vec![(Target::Log(filter), true)], 1));
}

#[test]
fn an_index_that_the_tenant_lacks_is_not_asked_for() {
    let (tenant, schemas) = (crate::numbered(10), spy().inner.indexed);
    let query = Query::parse("rows |> filter n == 3").unwrap();
    let answer = query.run(&tenant, &schemas, &Options::default()).unwrap().answer;
    assert_eq!((answer.affected, answer.plan.unwrap().field), (1, None));
}

#[test]
fn a_failed_read_fails_the_query_on_whichever_thread() {
    for partition in 0..10 {
        let spy = Spy { broken_partition: Some(partition), ..spy() };
        let query = Query::parse("rows |> count").unwrap();
        let error = query.run(&spy, &Schemas::default(), &Options::default()).unwrap_err();
        assert_eq!((error.kind(), error.message()), (&ErrorKind::Storage, "the disk is gone"));
    }
}

#[test]
fn every_kind_of_line_end_ends_a_comment() {
    for end in ["\n", "\r\n", "\r"] {
        let text = format!("rows // all of them{end}|> take 1");
        let answer = crate::ask(&crate::numbered(3), &text, &Options::default()).unwrap();
        assert_eq!(answer.affected, 1, "{end:?}");
    }
}
