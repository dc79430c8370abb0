//! Holds the canonicaliser to the oracle, and the pull parser to the canonicaliser, on any bytes.

#![no_main]

#[path = "../../tests/canon/oracle.rs"]
mod oracle;

use groundhog_canon::{CanonicalJson, Error, ErrorKind, Parser, Type, write_string};

/// Copies the next value to `out`, stepping through its outer `levels` of containers.
fn copy(parser: &mut Parser, levels: usize, out: &mut Vec<u8>) -> Result<(), Error> {
    match parser.peek()? {
        Type::String => write_string(out, &parser.string()?),
        Type::Array if levels > 0 => {
            parser.enter_array()?;
            out.push(b'[');
            while parser.next_element()? {
                copy(parser, levels - 1, out)?;
                out.push(b',');
            }
            out.pop_if(|last| *last == b',');
            out.push(b']');
        }
        Type::Object if levels > 0 => {
            parser.enter_object()?;
            out.push(b'{');
            while let Some(name) = parser.next_member()? {
                write_string(out, &name);
                out.push(b':');
                copy(parser, levels - 1, out)?;
                out.push(b',');
            }
            out.pop_if(|last| *last == b',');
            out.push(b'}');
        }
        _ => {
            let mut value = CanonicalJson::default();
            parser.canonical(&mut value)?;
            out.extend_from_slice(value.as_bytes());
        }
    }
    Ok(())
}

fn parse_by_pulling(bytes: &[u8]) -> Result<CanonicalJson, Error> {
    let (mut parser, mut copied) = (Parser::new(bytes)?, Vec::new());
    copy(&mut parser, 2, &mut copied)?;
    parser.finish()?;
    let json = CanonicalJson::parse(&copied);
    // These two are the caller's to spot in the containers that it steps through.
    let kind = json.as_ref().err().map(Error::kind);
    assert!(matches!(kind, None | Some(ErrorKind::DuplicateMember | ErrorKind::TooDeep)));
    json
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    oracle::check(bytes);
    assert_eq!(parse_by_pulling(bytes).ok(), CanonicalJson::parse(bytes).ok());
});
