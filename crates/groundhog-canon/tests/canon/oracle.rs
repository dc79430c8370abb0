//! A second opinion on any bytes, from `serde_json` and `serde_json_canonicalizer`.
//! The property tests and the fuzz target share it.

use groundhog_canon::{CanonicalJson, ErrorKind, MAX_DEPTH};
use serde_json::Value;

/// Panics unless both implementations reject `bytes`, or both give the same text and that text is
/// its own canonical form.
pub(crate) fn check(bytes: &[u8]) {
    let ours = CanonicalJson::parse(bytes);
    if let Ok(json) = &ours {
        assert_eq!(CanonicalJson::parse(json.as_bytes()).as_ref(), Ok(json), "not a fixed point");
        assert_eq!(CanonicalJson::parse_exact(json.as_bytes()).as_ref(), Ok(json), "not exact");
    }
    let exact = CanonicalJson::parse_exact(bytes);
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let outline = outside_strings(bytes);
    if ours.is_ok() && !split_tokens(&outline).all(is_exact) {
        assert_eq!(exact.map_err(|error| error.kind()), Err(ErrorKind::Number), "{outline}");
    } else {
        assert_eq!(exact.as_ref().ok(), ours.as_ref().ok(), "{outline}");
    }
    // serde_json stops one level short of the limit, so it has no opinion there.
    if depth(&outline) != MAX_DEPTH as isize {
        let theirs = canonical(bytes, &outline);
        let ours = ours.as_ref().map(CanonicalJson::as_str);
        assert_eq!(ours.ok(), theirs.as_deref(), "{ours:?} for {}", bytes.escape_ascii());
    }
}

fn canonical(bytes: &[u8], outline: &str) -> Option<String> {
    let value: Value = serde_json::from_slice(bytes).ok()?;
    let repeats_a_member = outline.matches(':').count() != member_count(&value);
    let loses_an_integer = split_tokens(outline).any(is_lossy_integer);
    (!repeats_a_member && !loses_an_integer).then(|| print(&value))
}

fn print(value: &Value) -> String {
    serde_json_canonicalizer::to_string(value).expect("a parsed value can be printed")
}

fn split_tokens(outline: &str) -> impl Iterator<Item = &str> {
    outline.split(|c| "[]{},: \t\r\n".contains(c))
}

/// The significant digits of `number`, and the power of ten of the last one.
fn split_decimal(number: &str) -> (String, i64) {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all_digits = format!("{integer}{fraction}");
    let digits = all_digits.trim_end_matches('0');
    let scale = (all_digits.len() - digits.len()) as i64 - fraction.len() as i64;
    match digits.trim_start_matches(['-', '0']) {
        "" => (String::new(), 0),
        digits => (digits.into(), scale + exponent.parse::<i32>().map_or(1 << 40, i64::from)),
    }
}

/// True for any token that is not a number.
fn is_exact(token: &str) -> bool {
    let Ok(double) = token.parse::<f64>() else { return true };
    let (written, canonical) = (split_decimal(token), split_decimal(&print(&double.into())));
    let precision = written.0.len().clamp(1, 2000) - 1;
    written == canonical
        || written.0.len() > canonical.0.len()
            && written == split_decimal(&format!("{double:.precision$e}"))
}

fn is_lossy_integer(token: &str) -> bool {
    if let Some((_, fraction)) = token.split_once('.') {
        let is_changed = |n: f64| split_decimal(&print(&n.into())) != split_decimal(token);
        return fraction.bytes().all(|byte| byte == b'0') && token.parse().is_ok_and(is_changed);
    }
    let is_integer = token.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit());
    let is_unsafe = |double: f64| double.abs() > 9_007_199_254_740_991.0;
    is_integer && token.parse().is_ok_and(|n| is_unsafe(n) && print(&n.into()) != token)
}

fn member_count(value: &Value) -> usize {
    match value {
        Value::Array(elements) => elements.iter().map(member_count).sum(),
        Value::Object(members) => members.values().map(|value| 1 + member_count(value)).sum(),
        _ => 0,
    }
}

fn outside_strings(bytes: &[u8]) -> String {
    let (mut outline, mut in_string, mut bytes) = (String::new(), false, bytes.iter());
    while let Some(&byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => drop(bytes.next()),
            _ if in_string => {}
            _ => outline.push(byte.into()),
        }
    }
    outline
}

fn depth(outline: &str) -> isize {
    let depths = outline.chars().scan(0, |depth, character| {
        *depth += isize::from("[{".contains(character)) - isize::from("]}".contains(character));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
