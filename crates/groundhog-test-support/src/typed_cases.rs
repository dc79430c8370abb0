//! Seeded rows with mixed types, nulls, times in every text form and decimals, and queries over
//! them whose outcome SQLite computes.
//!
//! Beside each time and price, a row has its exact value as an integer, which only the SQL reads.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::oracle::Oracle;

pub const COLLECTION: &str = "m";
pub const SCHEMA: &str =
    "schema m { k: Int indexed, x: Json? indexed, at: Time? indexed, price: Float? indexed }";

const SECOND: i64 = 1_000_000_000;
const DAY: i64 = 86_400 * SECOND;
/// `nanos` counts from 2025-06-10T00:00:00Z.
const BASE_UNIX_SECONDS: i64 = 1_749_513_600;
/// `units` counts this fraction of a price.
const UNITS_PER_PRICE: f64 = 10_000.0;

const ROWS_SQL: &str = "select id, doc ->> '$.k' as k, doc ->> '$.x' as x, doc ->> '$.at' as at,
    coalesce(replace(json_type(doc, '$.x'), 'real', 'integer'), 'null') as x_type,
    doc ->> '$.nanos' as nanos, doc ->> '$.units' as units from m";

#[derive(Debug, PartialEq)]
pub enum Outcome {
    TypeError,
    Rows { rows: Vec<Value>, has_mismatch_warning: bool },
}

/// One `and` operand. Each SQL expression gives 0 or 1.
struct Condition {
    query: String,
    holds: String,
    fails: String,
    mismatches: String,
}

impl Condition {
    fn new(query: String, holds: String) -> Self {
        let holds = format!("coalesce({holds}, 0)");
        Self { query, holds, fails: "0".into(), mismatches: "0".into() }
    }
}

pub struct TypedGenerator {
    rng: Rng,
    /// One row in this many has a value of the wrong type.
    wrong_type_period: usize,
}

impl TypedGenerator {
    pub fn new(seed: u64) -> Self {
        let wrong_type_period = [usize::MAX, 40, 10][seed as usize % 3];
        Self { rng: Rng::with_seed(seed), wrong_type_period }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Few distinct instants, so that equal ones meet in different text forms.
    fn generate_nanos(&mut self) -> i64 {
        let fraction = self.pick(&[0, 0, 0, 1, 100_000, 250_000_000, 999_999_999, 30 * SECOND]);
        self.rng.i64(0..4) * DAY / 2 + fraction
    }

    fn format_time(&mut self, nanos: i64, may_omit_time: bool) -> String {
        let (suffix, offset_minutes) = self.pick(&[
            ("Z", 0),
            ("", 0),
            (" UTC", 0),
            ("+00:00", 0),
            ("+09:00", 540),
            ("+0900", 540),
            ("+09", 540),
            (" -0700", -420),
            ("-03:30", -210),
        ]);
        let local = nanos + offset_minutes * 60 * SECOND;
        let (date, time) =
            (format!("2025-06-{:02}", 10 + local.div_euclid(DAY)), local.rem_euclid(DAY));
        if time == 0 && offset_minutes == 0 && may_omit_time && self.rng.bool() {
            return date;
        }
        let (seconds, fraction) = (time / SECOND, format!("{:09}", time % SECOND));
        let digit_count = self.rng.usize(fraction.trim_end_matches('0').len()..=9);
        let end = match time % (60 * SECOND) {
            0 if self.rng.bool() => String::new(),
            _ if digit_count == 0 => format!(":{:02}", seconds % 60),
            _ => format!(":{:02}.{}", seconds % 60, &fraction[..digit_count]),
        };
        let separator = self.pick(&['T', ' ']);
        format!("{date}{separator}{:02}:{:02}{end}{suffix}", seconds / 3600, seconds / 60 % 60)
    }

    fn generate_units(&mut self) -> i64 {
        self.rng.i64(-99_999..=99_999) * self.pick(&[1, 100, 100])
    }

    pub fn generate_payload(&mut self) -> Value {
        let (x, nanos, units) = (self.rng.i32(0..6), self.generate_nanos(), self.generate_units());
        let mut payload = json!({
            "k": self.rng.i32(0..4), "x": x, "at": self.format_time(nanos, true), "nanos": nanos,
            "price": units as f64 / UNITS_PER_PRICE, "units": units,
        });
        if self.rng.usize(..self.wrong_type_period) == 0 {
            payload["x"] = self.pick(&[json!(x.to_string()), json!(x.to_string()), json!([x])]);
        }
        if self.rng.usize(..self.wrong_type_period) == 0 {
            (payload["at"], payload["nanos"]) =
                (self.pick(&["30d", "", "2025-06"]).into(), Value::Null);
        }
        for names in [&["x"][..], &["at", "nanos"], &["price", "units"]] {
            match self.rng.usize(..12) {
                0 => names.iter().for_each(|name| payload[name] = Value::Null),
                1 => {
                    names.iter().for_each(|name| _ = payload.as_object_mut().unwrap().remove(*name))
                }
                _ => {}
            }
        }
        payload
    }

    fn generate_condition(&mut self) -> Condition {
        let (order, equality) = (self.pick(&["<", "<=", ">", ">="]), self.pick(&["==", "!="]));
        let is = if equality == "==" { "is" } else { "is not" };
        let (number, nanos, units) =
            (self.rng.i32(0..6), self.generate_nanos(), self.generate_units());
        let bad_time = "(at is not null and nanos is null)".to_owned();
        match self.rng.usize(..9) {
            0 => Condition::new(format!("k == {}", number % 4), format!("k = {}", number % 4)),
            1 => Condition::new(r#"type(x) == "Number""#.into(), "x_type = 'integer'".into()),
            2 => Condition {
                fails: "x_type not in ('integer', 'null')".into(),
                ..Condition::new(format!("x {order} {number}"), format!("x {order} {number}"))
            },
            3 => Condition {
                mismatches: "x_type = 'text'".into(),
                ..Condition::new(format!("x {equality} {number}"), format!("x {is} {number}"))
            },
            4 => Condition {
                mismatches: "x_type = 'text'".into(),
                ..Condition::new(format!("x in [{number}, 9]"), format!("x in ({number}, 9)"))
            },
            5 => Condition {
                fails: "x_type = 'array'".into(),
                ..Condition::new(
                    format!("number(x) {order} {number}"),
                    format!("cast(x as integer) {order} {number}"),
                )
            },
            6 => {
                let field = self.pick(&["at", "_payload.at", "time(_payload.at)"]);
                let time = self.format_time(nanos, field != "_payload.at");
                let query = format!("{field} {order} {time:?}");
                Condition {
                    fails: bad_time,
                    ..Condition::new(query, format!("nanos {order} {nanos}"))
                }
            }
            7 => {
                let query = format!("at {equality} {:?}", self.format_time(nanos, true));
                Condition {
                    fails: bad_time,
                    ..Condition::new(query, format!("nanos {is} {nanos}"))
                }
            }
            _ => {
                let query = format!("price + 0.1 {order} {}", units as f64 / UNITS_PER_PRICE);
                Condition::new(query, format!("units + 1000 {order} {units}"))
            }
        }
    }

    /// The stages after the filters, SQL with the same rows, and SQL that has a row if they fail.
    /// `passed` is the table of the rows that pass the filters.
    fn generate_ending(&mut self) -> (String, String, &'static str) {
        const NEVER: &str = "select 1 where 0";
        const BAD_TIME: &str = "select 1 from passed where at is not null and nanos is null";
        let units = self.generate_units() | 1;
        let price = units as f64 / UNITS_PER_PRICE;
        match self.rng.usize(..9) {
            0 | 1 => ("select { id }".into(), "select id from passed order by id".into(), NEVER),
            2 => (
                format!("select {{ a: price + {price}, b: price - {price}, c: price * {price}, d: price % {price} }}"),
                format!("select (units + {units}) / 1e4 as a, (units - {units}) / 1e4 as b,
                    units * {units} / 1e8 as c, units % {units} / 1e4 as d from passed order by id"),
                NEVER,
            ),
            3 => (
                "group k { total: sum(price), mean: avg(price), n: count_if(price > 0) }".into(),
                "select k, sum(units) / 1e4 as total, sum(units) / (count(units) * 1e4) as mean,
                    count(*) filter (where units > 0) as n from passed group by k order by k".into(),
                NEVER,
            ),
            4 => (
                "group { high: max(x) }".into(),
                "select max(x) as high from passed".into(),
                "select count(*) from passed where x_type != 'null'
                    having count(distinct x_type) > 1 or max(x_type = 'array')",
            ),
            5 => (
                "sort at desc |> select { id, at: time(at) }".into(),
                format!("select id, {} as at from passed order by nanos desc, id", print_time("nanos")),
                BAD_TIME,
            ),
            6 => (
                "group at { n: count(), first: min(at) }".into(),
                format!("select {0} as at, count(*) as n, {0} as first from passed group by nanos order by nanos", print_time("nanos")),
                BAD_TIME,
            ),
            7 => (
                "select { at } |> distinct |> group { n: count(), m: count_distinct(at) }".into(),
                "select count(*) as n, count(time) as m from (select distinct coalesce(nanos, at) as time from passed)".into(),
                NEVER,
            ),
            _ => (
                "join m as other on at == other.at |> count".into(),
                "select count(*) as count from passed join rows using (nanos)".into(),
                "select 1 from rows where at is not null and nanos is null",
            ),
        }
    }

    /// A read, and its outcome on the rows in `oracle`.
    pub fn generate_case(&mut self, oracle: &Oracle) -> (String, Outcome) {
        let conditions =
            Vec::from_iter((0..self.rng.usize(1..4)).map(|_| self.generate_condition()));
        let mut query = format!("m |> filter {}", conditions[0].query);
        for condition in &conditions[1..] {
            query += &format!(" {} {}", self.pick(&["and", "and", "|> filter"]), condition.query);
        }
        let any = |test: &dyn Fn(&Condition) -> String| {
            format!("(({}))", Vec::from_iter(conditions.iter().map(test)).join(") or ("))
        };
        let rejects = any(&|it| format!("not ({}) and not {}", it.fails, it.holds));
        let rejects_cleanly = any(&|it| {
            format!("not ({}) and not ({}) and not {}", it.fails, it.mismatches, it.holds)
        });
        let (fails, mismatches) = (any(&|it| it.fails.clone()), any(&|it| it.mismatches.clone()));

        // Rows after the last one of a full page do not count.
        let page_rows = (self.rng.usize(..5) == 0).then(|| self.rng.usize(1..8));
        let last_id = match page_rows {
            Some(count) => {
                query += &format!(" |> take {count}");
                format!(
                    "select id from rows where not {rejects} and not {fails} order by id limit 1 offset {}",
                    count - 1
                )
            }
            None => "null".into(),
        };
        let read = |sql: &str| {
            oracle.read(&format!(
                "with rows as ({ROWS_SQL}), scanned as (select * from rows where id <= coalesce(({last_id}), '~')),
                 passed as (select * from scanned where not {rejects}) {sql}"
            ))
        };
        let (stages, sql, stages_fail) = self.generate_ending();
        let has_rows = |sql: &str| !read(sql).is_empty();
        let outcome =
            if has_rows(&format!("select 1 from passed where {fails}")) || has_rows(stages_fail) {
                Outcome::TypeError
            } else {
                let warns =
                    format!("select 1 from scanned where {mismatches} and not {rejects_cleanly}");
                Outcome::Rows { rows: read(&sql), has_mismatch_warning: has_rows(&warns) }
            };
        (format!("{query} |> {stages}"), outcome)
    }
}

/// SQL for what `time()` prints.
fn print_time(nanos: &str) -> String {
    format!(
        "strftime('%Y-%m-%dT%H:%M:%S.', {BASE_UNIX_SECONDS} + {nanos} / {SECOND}, 'unixepoch')
         || substr(printf('%09d', {nanos} % {SECOND}), 1,
                   iif({nanos} % 1000000 = 0, 3, iif({nanos} % 1000 = 0, 6, 9))) || 'Z'"
    )
}

impl Outcome {
    /// From the rows and the warnings of a result.
    pub fn from_result(rows: &[String], warnings: &[String]) -> Self {
        Self::Rows {
            rows: rows.iter().map(|row| crate::oracle::comparable(row)).collect(),
            has_mismatch_warning: warnings.iter().any(|warning| warning.contains("`number()`")),
        }
    }
}
