//! Random data, writes, snapshots, forks and erasures give what SQLite gives, whatever happens to
//! the state.

use std::collections::{HashMap, HashSet};
use std::fs;

use fastrand::Rng;
use groundhog_domain::EraseRequest;
use groundhog_test_support::generator::{COLLECTIONS, Generator, SCHEMAS};
use groundhog_test_support::oracle::{Oracle, comparable};
use groundhog_views::STATE_DIR;
use serde_json::Value;

use crate::fixture::{Fixture, batch, files};

struct TestEnv {
    /// Each tenant, or `TENANT:PIN`, and what it must hold.
    tenants: Vec<(String, Oracle)>,
    pins: Vec<(String, Oracle)>,
    pasts: HashMap<String, Past>,
    erased_rows: usize,
    generator: Generator,
    rng: Rng,
    reads_by_index: usize,
}

#[derive(Clone)]
struct Past {
    /// From `default` to the tenant itself.
    line: Vec<String>,
    /// Each that it has had an event of, inherited ones included.
    records: HashSet<(&'static str, String)>,
}

/// Here a snapshot or a fork is a copy.
fn copy(oracle: &Oracle) -> Oracle {
    let copy = Oracle::new(&COLLECTIONS);
    for collection in COLLECTIONS {
        for row in oracle.read(&format!("select id, doc from {collection}")) {
            let payload: Value = serde_json::from_str(row["doc"].as_str().unwrap()).unwrap();
            copy.put(collection, row["id"].as_str().unwrap(), Some(&payload));
        }
    }
    copy
}

impl TestEnv {
    fn append(&mut self, fixture: &Fixture, tenant: usize, events: usize) {
        let (name, oracle) = &self.tenants[tenant];
        let events = (0..events).map(|_| {
            let (collection, id) = (self.generator.collection(), self.generator.id());
            let payload = self.generator.payload();
            let kind = match self.rng.usize(..10) {
                0 => "noted",
                1 | 2 => "deleted",
                _ => "upserted",
            };
            self.pasts.get_mut(name).unwrap().records.insert((collection, id.clone()));
            if kind != "noted" {
                oracle.put(collection, &id, (kind == "upserted").then_some(&payload));
            }
            (format!("{collection}/{id}"), kind, payload.to_string())
        });
        fixture.log().append(batch(name, events)).wait().unwrap();
    }

    /// Erases a record, a collection or a tenant. Here that deletes rows from every copy.
    fn erase(&mut self, fixture: &Fixture, tenant: usize) {
        let name = self.tenants[tenant].0.clone();
        let (collection, id) = (self.generator.collection(), self.generator.id());
        let (collection, id) = match self.rng.usize(..8) {
            0 if tenant > 0 => (None, None),
            0 | 1 => (Some(collection), None),
            _ => (Some(collection), Some(id)),
        };
        let doomed: Vec<_> = match collection.zip(id.clone()) {
            Some(row) => vec![row],
            None => {
                let had = self.pasts[&name].records.iter().cloned();
                had.filter(|(other, _)| collection.is_none_or(|only| only == *other)).collect()
            }
        };
        for (at, oracle) in self.tenants.iter().chain(&self.pins) {
            if self.pasts[at.split(':').next().unwrap()].line.contains(&name) {
                for (collection, id) in &doomed {
                    self.erased_rows += oracle
                        .read(&format!("select id from {collection} where id = '{id}'"))
                        .len();
                    oracle.put(collection, id, None);
                }
            }
        }
        let (stream, record_key) =
            (collection.map(|name| name.parse().unwrap()), id.map(|id| id.parse().unwrap()));
        let request =
            EraseRequest { stream, record_key, ..EraseRequest::source(name.parse().unwrap()) };
        // The views must notice one that did not come through them.
        match self.rng.bool() {
            true => _ = fixture.views.erase(request).unwrap(),
            false => _ = fixture.log().erase(request).unwrap(),
        }
        if doomed.len() > 1 {
            (0..self.tenants.len() + self.pins.len())
                .for_each(|subject| self.read(fixture, subject));
            // The generator's writes name fields that some row must have.
            (0..self.tenants.len()).for_each(|tenant| self.append(fixture, tenant, 150));
        }
    }

    fn step(&mut self, fixture: &Fixture, step: usize) {
        let tenant = self.rng.usize(..self.tenants.len());
        let (name, oracle) = &self.tenants[tenant];
        match self.rng.usize(..21) {
            0 => {
                fixture.run(&format!("tenant fork {name} t{step}")).unwrap();
                let mut past = self.pasts[name].clone();
                past.line.push(format!("t{step}"));
                self.pasts.insert(format!("t{step}"), past);
                self.tenants.push((format!("t{step}"), copy(oracle)));
            }
            1 => {
                fixture.run(&format!("tenant snapshot {name} s{step}")).unwrap();
                self.pins.push((format!("{name}:s{step}"), copy(oracle)));
            }
            2 => self.pins.push((format!("{name}:@{}", fixture.head()), copy(oracle))),
            3 => fixture.views.checkpoint().unwrap(),
            4..=6 => self.append(fixture, tenant, 1 + step % 30),
            7..=9 => {
                let case = self.generator.change();
                oracle.change(&case.sql);
                fixture
                    .query(name, &case.query)
                    .unwrap_or_else(|error| panic!("{error}: {}", case.query));
                for collection in COLLECTIONS {
                    let rows = oracle.read(&format!("select id from {collection}"));
                    let ids =
                        rows.iter().map(|row| (collection, row["id"].as_str().unwrap().into()));
                    self.pasts.get_mut(name).unwrap().records.extend(ids);
                }
            }
            10 => self.erase(fixture, tenant),
            _ => {
                let subject = self.rng.usize(..self.tenants.len() + self.pins.len());
                self.read(fixture, subject);
            }
        }
    }

    fn read(&mut self, fixture: &Fixture, subject: usize) {
        let (at, oracle) = self.tenants.iter().chain(&self.pins).nth(subject).unwrap();
        let (collection, n) = (self.generator.collection(), self.rng.i32(0..8));
        let case = self.generator.read();
        let by_field = (
            format!("{collection} |> filter n == {n} |> select {{ id }}"),
            format!("select id from {collection} where doc ->> 'n' = {n} order by id"),
        );
        for (query, sql) in [(case.query, case.sql), by_field] {
            let answer =
                fixture.query(at, &query).unwrap_or_else(|error| panic!("{error}: {query}"));
            let rows: Vec<_> = answer.rows.iter().map(|row| comparable(row)).collect();
            assert_eq!(rows, oracle.read(&sql), "{at}: {query}");
            let is_indexed = answer.plan.unwrap().field.is_some_and(|field| field != "id");
            self.reads_by_index += usize::from(is_indexed && !rows.is_empty());
        }
    }
}

fn assert_matches_model(seed: u64, schema: Option<&str>) -> TestEnv {
    println!("seed {seed}");
    let tenants = vec![("default".into(), Oracle::new(&COLLECTIONS))];
    let (generator, rng) = (Generator::new(seed), Rng::with_seed(seed));
    let pasts = HashMap::from([(
        "default".into(),
        Past { line: vec!["default".into()], records: HashSet::new() },
    )]);
    let mut env = TestEnv {
        tenants,
        pins: Vec::new(),
        pasts,
        erased_rows: 0,
        generator,
        rng,
        reads_by_index: 0,
    };
    let mut fixture = Fixture::open(tempfile::tempdir().unwrap(), schema);
    env.append(&fixture, 0, 150);
    for round in 0..4 {
        (0..50).for_each(|step| env.step(&fixture, round * 50 + step));
        // An erasure leaves no state, and there must be some for the following steps to modify.
        env.read(&fixture, 0);
        let dir = if round == 0 { fixture.copy() } else { fixture.stop() };
        let state = dir.path().join(STATE_DIR);
        match round {
            1 => fs::remove_dir_all(state).unwrap(),
            2 => {
                let runs = files(&state)
                    .into_iter()
                    .filter(|file| !file.ends_with("head") && !file.ends_with("erased"));
                let run = env.rng.choice(runs.collect::<Vec<_>>()).unwrap();
                let mut bytes = fs::read(&run).unwrap();
                let at = env.rng.usize(..bytes.len());
                bytes[at] ^= 1 << env.rng.u8(..8);
                fs::write(run, bytes).unwrap();
            }
            _ => {}
        }
        fixture = Fixture::open(dir, None);
        (0..env.tenants.len() + env.pins.len()).for_each(|subject| env.read(&fixture, subject));
    }
    let tenants = fixture.views.tenants().unwrap();
    assert_eq!(tenants.len(), env.tenants.len());
    assert!(tenants.iter().any(|tenant| tenant.forked_from > Some(1)), "no fork of a fork");
    assert!(env.erased_rows > 0, "no row was erased");
    assert_eq!(crate::verify::find_violation(&fixture), None);
    env
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("GROUNDHOG_TEST_SEEDS").map_or(3, |seeds| seeds.parse().unwrap())
}

#[test]
fn results_match_sqlite_without_indexes() {
    seeds().for_each(|seed| assert_eq!(assert_matches_model(seed, None).reads_by_index, 0));
}

#[test]
fn results_match_sqlite_with_indexes() {
    seeds().for_each(|seed| assert!(assert_matches_model(seed, Some(SCHEMAS)).reads_by_index > 50));
}
