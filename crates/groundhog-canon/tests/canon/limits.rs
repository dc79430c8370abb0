//! Inputs at and past the limits. They are large enough that a quadratic pass would never end.

use groundhog_canon::{CanonicalJson, ErrorKind, MAX_DEPTH, Parser};

fn nested(open: &str, core: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), core, &close.repeat(depth)].concat()
}

fn canonical(text: &str) -> Result<String, ErrorKind> {
    text.parse::<CanonicalJson>().map(|json| json.to_string()).map_err(|error| error.kind())
}

#[test]
fn depth_stops_at_the_limit() {
    for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
        let deepest = nested(open, "0", close, MAX_DEPTH);
        assert_eq!(canonical(&deepest), Ok(deepest));
        for depth in [MAX_DEPTH + 1, 100_000] {
            assert_eq!(canonical(&nested(open, "0", close, depth)), Err(ErrorKind::TooDeep));
        }
    }
    assert_eq!(canonical(&"[".repeat(100_000)), Err(ErrorKind::Syntax));
}

#[test]
fn unsorted_objects_nest_around_a_string_of_any_size() {
    for length in [0, 1000, 8 << 20] {
        let string = format!("\"{}\"", "x".repeat(length));
        let unsorted = nested(r#"{"b":"#, &string, r#","a":0}"#, MAX_DEPTH);
        assert!(canonical(&unsorted) == Ok(nested(r#"{"a":0,"b":"#, &string, "}", MAX_DEPTH)));
    }
}

#[test]
fn an_object_of_very_many_members_is_sorted_and_checked() {
    const COUNT: usize = 200_000;
    let members = |stride: usize| -> String {
        let member = |index| format!(r#""same beginning {:06}":0"#, index * stride % COUNT);
        (0..COUNT).map(member).collect::<Vec<_>>().join(",")
    };
    let shuffled = members(7919);
    assert!(canonical(&format!("{{{shuffled}}}")) == Ok(format!("{{{}}}", members(1))));
    let repeated = format!(r#"{{{shuffled},"same beginning 123456":1}}"#);
    assert_eq!(canonical(&repeated), Err(ErrorKind::DuplicateMember));
}

#[test]
fn a_very_long_number_is_rounded_rightly_or_rejected() {
    let zeros = "0".repeat(1_000_000);
    assert_eq!(canonical(&format!("0.5{zeros}1e1")).as_deref(), Ok("5"));
    assert_eq!(canonical(&format!("1e-{zeros}1")).as_deref(), Ok("0.1"));
    assert_eq!(canonical(&format!("1e-1{zeros}")).as_deref(), Ok("0"));
    assert_eq!(canonical(&format!("0.{zeros}1e1000001")), Err(ErrorKind::Number));
}

#[test]
fn messages_stay_short() {
    let long = "7".repeat(100_000);
    for text in [format!(r#"{{"{long}":0,"{long}":0}}"#), long] {
        assert!(text.parse::<CanonicalJson>().unwrap_err().to_string().len() < 200);
    }
}

#[test]
fn a_fault_in_each_of_very_many_elements_is_located() {
    const COUNT: usize = 200_000;
    let text = format!("[{}]", vec![r#""abcdefg""#; COUNT].join(","));
    let mut parser = Parser::new(text.as_bytes()).unwrap();
    parser.enter_array().unwrap();
    for index in 0..COUNT {
        assert!(parser.next_element().unwrap());
        assert_eq!(parser.error("unwanted").column(), 2 + 10 * index);
        parser.string().unwrap();
    }
}
