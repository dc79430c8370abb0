//! Which numbers each `NumberPolicy` accepts.

use fastrand::Rng;
use groundhog_canon::{CanonicalJson, ErrorKind, NumberPolicy, Parser};

fn parse_exact(text: &str) -> Result<String, ErrorKind> {
    let parsed = CanonicalJson::parse_exact(text.as_bytes());
    parsed.map(|json| json.to_string()).map_err(|error| error.kind())
}

#[test]
fn decimal_that_would_change_is_rounded_by_round_and_rejected_by_exact() {
    let long_fraction = format!("0.{}", "3".repeat(70_000));
    for (literal, rounded) in [
        ("99999999999999.99", "99999999999999.98"),
        ("-99999999999999.99", "-99999999999999.98"),
        // The double ends in .125, so this is a correct rounding, but with no more digits.
        ("99999999999999.13", "99999999999999.12"),
        ("1.000000000000000001", "1"),
        ("0.100000000000000001", "0.1"),
        ("0.99999999999999999", "1"),
        ("12345678901234567.89", "12345678901234568"),
        ("3.14159265358979323846", "3.141592653589793"),
        ("9.007199254740993e15", "9007199254740992"),
        ("1e-400", "0"),
        ("3e-324", "5e-324"),
        (&long_fraction, "0.3333333333333333"),
    ] {
        assert_eq!(literal.parse::<CanonicalJson>().unwrap().as_str(), rounded);
        assert_eq!(parse_exact(literal), Err(ErrorKind::Number), "{literal}");
        assert_eq!(parse_exact(&format!("[{literal},{:64}1]", "")), Err(ErrorKind::Number));
    }
}

#[test]
fn same_value_or_longer_form_of_the_double_passes_exact() {
    for (literal, canonical) in [
        ("19.90", "19.9"),
        ("1.000000000000000000000", "1"),
        ("-0.0e-400", "0"),
        ("12.5E3", "12500"),
        ("1000000000000000000000.0", "1e+21"),
        ("9007199254740992.0", "9007199254740992"),
        ("0.10000000000000001", "0.1"),
        ("0.10000000000000001000", "0.1"),
        ("0.10000000000000000555", "0.1"),
        ("0.1000000000000000055511151231257827021181583404541015625", "0.1"),
        ("19.989999999999998", "19.99"),
        ("9.9999999999999992e+22", "1e+23"),
        ("4.9E-324", "5e-324"),
    ] {
        assert_eq!(parse_exact(literal).as_deref(), Ok(canonical), "{literal}");
    }
}

#[test]
fn any_double_printed_with_17_or_more_digits_passes_exact() {
    let mut rng = Rng::with_seed(8785);
    let doubles = std::iter::repeat_with(|| f64::from_bits(rng.u64(..)));
    for double in doubles.filter(|double| double.is_finite()).take(2000) {
        for precision in [16, 17, 19, 40, 800] {
            let canonical = parse_exact(&format!("{double:.precision$e}")).unwrap();
            assert_eq!(canonical.parse(), Ok(double));
        }
    }
}

#[test]
fn changed_integer_with_a_fraction_of_zeros_is_rejected_by_both_policies() {
    for literal in ["9007199254740993.0", "-9007199254740993.000", "1152921504606846976.0"] {
        let error = literal.parse::<CanonicalJson>().unwrap_err();
        assert!(error.message().contains("is an integer that a double would change"), "{error}");
        assert_eq!(CanonicalJson::parse_exact(literal.as_bytes()), Err(error));
    }
}

#[test]
fn pull_parser_with_exact_policy_names_both_values_and_the_position() {
    let mut parser =
        Parser::new(b"[99999999999999.99]").unwrap().with_number_policy(NumberPolicy::Exact);
    parser.enter_array().unwrap();
    assert!(parser.next_element().unwrap());
    assert_eq!(
        parser.canonical(&mut CanonicalJson::default()).unwrap_err().to_string(),
        "the number 99999999999999.99 would be read back as 99999999999999.98; \
         send it as a string at line 1, column 2"
    );
}
