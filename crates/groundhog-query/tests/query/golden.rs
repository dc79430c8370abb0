//! The scripts in `golden/`, and the examples in the manual, print what they say they print.
//!
//! After a deliberate change, run with `GROUNDHOG_BLESS=1` and read the diff.

use std::fs;
use std::path::{Path, PathBuf};

use crate::transcript::Transcript;

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn check(path: &Path, replay: impl FnOnce(&str) -> String) {
    let expected = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let actual = replay(&expected);
    assert!(actual.contains("//> "), "{} runs nothing", path.display());
    if std::env::var_os("GROUNDHOG_BLESS").is_some() {
        return fs::write(path, actual).unwrap();
    }
    for (number, (actual, expected)) in actual.lines().zip(expected.lines()).enumerate() {
        assert_eq!(actual, expected, "{}:{}", path.display(), number + 1);
    }
    assert_eq!(actual, expected, "{}", path.display());
}

#[test]
fn scripts_print_what_they_say() {
    let scripts: Vec<_> = fs::read_dir(in_crate("tests/query/golden")).unwrap().collect();
    assert!(!scripts.is_empty());
    for script in scripts {
        check(&script.unwrap().path(), |text| Transcript::default().replay(text));
    }
}

#[test]
fn the_manual_prints_what_it_says() {
    let mut transcript = Transcript::default();
    check(&in_crate("../../docs/queries.md"), |manual| {
        let replay = |part: &str| match part.strip_prefix("eel\n") {
            Some(example) => format!("eel\n{}", transcript.replay(example)),
            None => part.to_owned(),
        };
        manual.split("```").map(replay).collect::<Vec<_>>().join("```")
    });
}
