//! Random data, writes and queries give what SQLite gives, however the rows are served.

use groundhog_query::{ErrorKind, MemoryTenant, Options, Query, Schemas};
use groundhog_test_support::generator::{COLLECTIONS, Generator, SCHEMAS};
use groundhog_test_support::oracle::{Oracle, comparable};
use groundhog_test_support::typed_cases::{self, Outcome, TypedGenerator};

/// One way to run: with the schemas and their indexes or without, on one thread or several.
struct Subject {
    tenant: MemoryTenant,
    options: Options,
}

impl Subject {
    fn new(schemas: &str, partition_rows: usize, threads: usize) -> Self {
        let (mut tenant, mut options) = (MemoryTenant::default(), Options::default());
        (tenant.indexed, tenant.partition_rows) =
            (Schemas::parse(schemas).unwrap(), partition_rows);
        options.limits.threads = threads;
        Self { tenant, options }
    }
}

fn get_seed_count() -> u64 {
    std::env::var("GROUNDHOG_TEST_SEEDS").map_or(10, |seeds| seeds.parse().unwrap())
}

#[test]
fn answers_agree_with_sqlite() {
    let (mut reads, mut with_rows, mut by_index) = (0, 0, 0);
    for seed in 0..get_seed_count() {
        let (mut generator, oracle) = (Generator::new(seed), Oracle::new(&COLLECTIONS));
        let mut subjects = [Subject::new("", 1000, 1), Subject::new(SCHEMAS, 7, 3)];
        for event in 0..140 {
            let (collection, id) = (generator.collection(), generator.id());
            let payload = (event % 10 != 9).then(|| generator.payload());
            oracle.put(collection, &id, payload.as_ref());
            let kind = if payload.is_some() { "upserted" } else { "deleted" };
            let payload = payload.unwrap_or_default().to_string();
            for subject in &mut subjects {
                subject.tenant.append(collection, &id, kind, payload.parse().unwrap());
            }
        }
        for step in 0..120 {
            let writes = step % 8 == 7;
            let case = if writes { generator.change() } else { generator.read() };
            let context = format!("seed {seed}, step {step}\n{}\n{}", case.query, case.sql);
            let query =
                Query::parse(&case.query).unwrap_or_else(|error| panic!("{error}\n{context}"));
            let expected = (!writes).then(|| oracle.read(&case.sql));
            if writes {
                oracle.change(&case.sql);
            }
            for Subject { tenant, options } in &mut subjects {
                let outcome = query.run(tenant, &tenant.indexed, options);
                let outcome = outcome.unwrap_or_else(|error| panic!("{error}\n{context}"));
                tenant.commit(outcome.writes);
                let Some(expected) = &expected else { continue };
                let rows: Vec<_> = outcome.answer.rows.iter().map(|row| comparable(row)).collect();
                assert_eq!(&rows, expected, "{context}");
                reads += 1;
                with_rows += usize::from(!rows.is_empty());
                by_index += usize::from(outcome.answer.plan.unwrap().field.is_some());
            }
        }
    }
    // Agreement on empty answers, or on scans alone, would show little.
    assert!(with_rows > reads * 2 / 3 && by_index > reads / 60, "{reads} {with_rows} {by_index}");
}

#[test]
fn mixed_types_times_and_decimals_agree_with_sqlite() {
    let schemas = Schemas::parse(typed_cases::SCHEMA).unwrap();
    let (mut case_count, mut error_count, mut warning_count, mut index_count) = (0, 0, 0, 0);
    for seed in 0..get_seed_count() {
        let mut generator = TypedGenerator::new(seed);
        let oracle = Oracle::new(&[typed_cases::COLLECTION]);
        let mut subjects = [Subject::new("", 1000, 1), Subject::new(typed_cases::SCHEMA, 7, 3)];
        for number in 0..70 {
            let (id, payload) = (format!("k{}", number * 7 % 50), generator.generate_payload());
            oracle.put(typed_cases::COLLECTION, &id, Some(&payload));
            for Subject { tenant, .. } in &mut subjects {
                let payload = payload.to_string().parse().unwrap();
                tenant.append(typed_cases::COLLECTION, &id, "upserted", payload);
            }
        }
        for _ in 0..100 {
            let (text, expected) = generator.generate_case(&oracle);
            for Subject { tenant, options } in &subjects {
                let actual = match Query::parse(&text).unwrap().run(tenant, &schemas, options) {
                    Ok(outcome) => {
                        let answer = outcome.answer;
                        index_count += usize::from(answer.plan.unwrap().field.is_some());
                        Outcome::from_result(&answer.rows, &answer.warnings)
                    }
                    Err(error) if *error.kind() == ErrorKind::TypeMismatch => Outcome::TypeError,
                    Err(error) => panic!("seed {seed}: {text}: {error}"),
                };
                assert_eq!(actual, expected, "seed {seed}: {text}");
            }
            case_count += 1;
            match expected {
                Outcome::TypeError => error_count += 1,
                Outcome::Rows { has_mismatch_warning, .. } => {
                    warning_count += usize::from(has_mismatch_warning);
                }
            }
        }
    }
    let counts = [error_count, warning_count, index_count];
    assert!(counts.iter().all(|count| *count > case_count / 50), "{counts:?}");
    assert!(error_count < case_count / 2, "{counts:?}");
}

#[test]
fn every_range_of_an_index_or_of_ids_gives_what_a_scan_gives() {
    let values = [
        "null",
        "false",
        "true",
        "-1e300",
        "-1",
        "-0.5",
        "0",
        "1",
        "1e300",
        r#""""#,
        r#""\u0000""#,
        r#""a""#,
        r#""a\u0000""#,
        r#""a\u0000b""#,
        r#""a\u0001""#,
        r#""a\"""#,
        r#""ab""#,
        r#""ü""#,
        "[]",
        "[1]",
        r#"{"a":1}"#,
    ];
    let mut tenant = MemoryTenant::default();
    tenant.indexed = Schemas::parse("schema rows { v: Json? indexed = 1 }").unwrap();
    tenant.append("rows", "default", "upserted", "{}".parse().unwrap());
    for value in values {
        let id = serde_json::from_str(value).unwrap_or_else(|_| value.to_owned());
        tenant.append("rows", &id, "upserted", format!(r#"{{"v":{value}}}"#).parse().unwrap());
    }
    let run = |text: String| {
        let result =
            Query::parse(&text).unwrap().run(&tenant, &tenant.indexed, &Options::default());
        result.map(|outcome| outcome.answer).map_err(|error| error.kind().clone())
    };
    for value in values {
        let is_text = value.starts_with('"');
        let signs = &["==", "<", "<=", ">", ">=", "starts_with"][..5 + usize::from(is_text)];
        let same_type = format!("and type(v) == type([{value}][0])");
        let cases = [("v", ""), ("v", &same_type), ("id", "")];
        for ((field, guard), sign) in cases[..2 + usize::from(is_text)]
            .iter()
            .flat_map(|case| signs.iter().map(move |sign| (case, sign)))
        {
            let condition = format!("{field} {sign} {value} {guard}");
            let scanned = run(format!("rows |> filter not not {condition}"));
            let is_ordering = sign.starts_with(['<', '>']) && value != "null";
            let must_fail =
                is_ordering && (value.starts_with(['[', '{']) || (*field, *guard) == ("v", ""));
            match (scanned, run(format!("rows |> filter {condition}"))) {
                (Ok(scanned), Ok(found)) if !must_fail => {
                    let indexes = [&scanned, &found].map(|it| it.plan.clone().unwrap().field);
                    assert_eq!(indexes, [None, Some(field.to_string())]);
                    assert_eq!(found.rows, scanned.rows, "{condition}");
                }
                (Err(ErrorKind::TypeMismatch), Err(ErrorKind::TypeMismatch)) if must_fail => {}
                outcomes => panic!("{condition}: {outcomes:?}"),
            }
        }
    }
}

#[test]
fn a_sum_is_the_same_in_any_order_and_on_any_threads() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut numbers: Vec<_> =
        (0..500).map(|_| (rng.f64() - 0.5) * 10f64.powi(rng.i32(-8..12))).collect();
    let sums = (1..6).map(|threads| {
        rng.shuffle(&mut numbers);
        let Subject { mut tenant, options } = Subject::new("", 13, threads);
        for (id, number) in numbers.iter().enumerate() {
            tenant.append(
                "rows",
                &id.to_string(),
                "upserted",
                format!("{number:e}").parse().unwrap(),
            );
        }
        crate::ask(&tenant, "rows |> group { s: sum(value), a: avg(value) }", &options)
            .unwrap()
            .rows
    });
    let sums: Vec<_> = sums.collect();
    assert!(sums.iter().all(|sum| *sum == sums[0]), "{sums:?}");
}
