//! Each fast path, on both sides of where it ends, held to the oracle.

use fastrand::Rng;
use groundhog_canon::{CanonicalJson, ErrorKind, Parser};

use crate::oracle;

/// Checks a value with room after it, since the last bytes of a text take slower paths.
fn check_padded(value: &str) {
    oracle::check(format!("{value}{:64}", "").as_bytes());
}

/// Checks the decimals of 15 to 18 digits around a double, of which at most one is its shortest.
fn check_decimals_near(double: f64) {
    let mut literals = Vec::new();
    for precision in 14..18 {
        let printed = format!("{double:.precision$e}").replace('.', "");
        let (digits, exponent) = printed.split_once('e').unwrap();
        let (digits, exponent): (u64, i32) = (digits.parse().unwrap(), exponent.parse().unwrap());
        for digits in (digits - 2..=digits + 2).map(|digits| digits.to_string()) {
            let (first, rest) = digits.split_at(1);
            literals.push(format!("{first}.{rest}e{exponent}"));
            literals.push(format!("-{first}.{rest}E{exponent:+03}"));
            let decimal_places = exponent.unsigned_abs() as usize;
            match digits.split_at_checked(decimal_places + 1) {
                _ if exponent < 0 => {
                    literals.push(format!("0.{}{digits}", "0".repeat(decimal_places - 1)))
                }
                Some((integer, "")) => check_padded(integer),
                Some((integer, fraction)) => literals.push(format!("-{integer}.{fraction}")),
                None => {}
            }
        }
    }
    check_padded(&format!("[{}]", literals.join(",")));
}

#[test]
fn long_decimals_near_any_double() {
    let mut rng = Rng::with_seed(8785);
    for _ in 0..1500 {
        check_decimals_near((1.0 + rng.f64()) * 2_f64.powi(rng.i32(-40..60)));
    }
}

#[test]
fn long_decimals_near_powers_of_two_and_ten() {
    let tens = (-66..22).map(|exponent| format!("1e{exponent}").parse().unwrap());
    for power in (-170..70).map(|exponent| 2_f64.powi(exponent)).chain(tens) {
        [power.next_down(), power, power.next_up()].into_iter().for_each(check_decimals_near);
    }
}

/// These doubles have so few bits after the point that decimals fall exactly between them, and
/// they fall exactly between decimals.
#[test]
fn long_decimals_that_tie() {
    let mut rng = Rng::with_seed(8785);
    for _ in 0..500 {
        check_decimals_near(rng.u64(1 << 50..1 << 53) as f64 * 2_f64.powi(rng.i32(-6..4)));
    }
}

#[test]
fn short_numbers_with_each_small_exponent() {
    for mantissa in ["0", "1", "-7", "10", "1.0", "0.3", "-1.5", "3.70", "12.3", "9.99999999"] {
        for decimal_places in 0..=101 {
            check_padded(&format!("[{mantissa}e-{decimal_places},{mantissa}E-0{decimal_places}]"));
        }
    }
}

#[test]
fn any_character_at_each_place_in_a_fraction_or_an_escape() {
    for character in (0..=u8::MAX).map(char::from) {
        for place in 0..19 {
            check_padded(&format!("0.{}{character}1", "3".repeat(place)));
        }
        for place in 1..6 {
            let (before, after) = r"\u20aC".split_at(place);
            check_padded(&format!("\"{before}{character}{}\"", &after[1..]));
        }
    }
}

#[test]
fn a_string_stops_at_each_distance_and_alignment() {
    for (indent, length) in (0..16).flat_map(|indent| (0..131).map(move |n| (indent, n))) {
        let opening = format!("{:indent$}\"{}", "", "x".repeat(length));
        for ending in ["", "\"", "\\", "\u{1f}\"", r#"\"é!""#, r#"\/😀\u00e9😀""#] {
            let text = opening.clone() + ending;
            oracle::check(text.as_bytes());
            check_padded(&text);
            let string = Parser::new(text.as_bytes()).unwrap().string().ok().map(String::from);
            assert_eq!(string, serde_json::from_str(&text).ok());
        }
    }
}

#[test]
fn members_of_each_length_move_whole() {
    for length in (0..140).chain(2020..2060) {
        let long = "x".repeat(length);
        check_padded(&format!(r#"{{"c":"{long}","b":"😀é😀","a":"{long}"}}"#));
        check_padded(&format!(r#"{{"b":{{"d":"{long}","c":0}},"a":"é{long}"}}"#));
    }
}

/// The names differ only past their eighth byte, so every object is offered the last one's order.
#[test]
fn a_remembered_order_is_used_only_where_it_is_right() {
    let object = |names: &[usize]| {
        let members = names.iter().map(|name| format!(r#""same start {name}":{name}"#));
        format!("{{{}}}", members.collect::<Vec<_>>().join(","))
    };
    let mut rng = Rng::with_seed(8785);
    for count in [7, 8, 9, 40, 255, 256, 257, 1025] {
        let mut names: Vec<_> = (0..count).collect();
        rng.shuffle(&mut names);
        for _ in 0..10 {
            let (first, second) = (rng.usize(..count / 2), rng.usize(count / 2..count));
            names.swap(first, second);
            check_padded(&format!("[{0},{0}]", object(&names)));
            // A name repeated in place of the next in order leaves the others where they were.
            let repeated = names.iter().map(|&name| name.max(1)).collect::<Vec<_>>();
            for _ in 0..2 {
                let error = object(&repeated).parse::<CanonicalJson>().unwrap_err();
                assert_eq!(error.kind(), ErrorKind::DuplicateMember);
            }
        }
    }
}
