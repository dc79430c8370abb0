//! Over mixed types, times and decimals, real indexes give the outcome that SQLite computes.

use groundhog_test_support::oracle::Oracle;
use groundhog_test_support::typed_cases::{COLLECTION, Outcome, SCHEMA, TypedGenerator};
use groundhog_views::Error;
use groundhog_views::query::ErrorKind;

use crate::fixture::Fixture;

#[test]
fn index_lookups_report_the_wrong_types_of_current_rows_only() {
    for seed in 0..3 {
        let (mut generator, oracle) = (TypedGenerator::new(seed), Oracle::new(&[COLLECTION]));
        let fixture = Fixture::with_schema(SCHEMA);
        for step in 0..130 {
            let (id, payload) = (format!("k{}", step * 7 % 30), generator.generate_payload());
            oracle.put(COLLECTION, &id, Some(&payload));
            fixture.put("shop", &format!("{COLLECTION}/{id}"), &payload.to_string());
            if step < 30 {
                continue;
            }
            let (text, expected) = generator.generate_case(&oracle);
            let actual = match fixture.query("shop", &text) {
                Ok(result) => Outcome::from_result(&result.rows, &result.warnings),
                Err(Error::Query(error)) if *error.kind() == ErrorKind::TypeMismatch => {
                    Outcome::TypeError
                }
                Err(error) => panic!("seed {seed}: {text}: {error}"),
            };
            assert_eq!(actual, expected, "seed {seed}: {text}");
        }
    }
}
