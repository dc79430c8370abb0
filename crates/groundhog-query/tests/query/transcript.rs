//! Runs text in which each statement is followed by what it prints, in lines that start `//> `.
//!
//! A blank line ends a statement. Lines that start `//! ` set the scene:
//! `param NAME JSON`, `event STREAM KEY KIND JSON`, and `json` to print the whole answer.

use groundhog_query::{AnswerKind, Command, Error, MemoryTenant, Options, parse_script};

#[derive(Default)]
pub(crate) struct Transcript {
    tenant: MemoryTenant,
    options: Options,
}

impl Transcript {
    /// The text again, with what it prints today.
    pub(crate) fn replay(&mut self, text: &str) -> String {
        let replay = |paragraph: &str| {
            let mut lines: Vec<_> = paragraph
                .lines()
                .filter(|line| !line.starts_with("//>"))
                .map(String::from)
                .collect();
            let mut printed = Vec::new();
            if let Err(error) = self.run(&lines.join("\n"), &mut printed) {
                printed.push(format!("error: {error}"));
            }
            lines.extend(printed.iter().map(|line| format!("//> {line}")));
            lines.join("\n") + "\n"
        };
        text.split("\n\n").map(replay).collect::<Vec<_>>().join("\n")
    }

    fn run(&mut self, text: &str, printed: &mut Vec<String>) -> Result<(), Error> {
        let mut as_json = false;
        for setting in text.lines().filter_map(|line| line.strip_prefix("//! ")) {
            match setting.splitn(5, ' ').collect::<Vec<_>>()[..] {
                ["event", stream, key, kind, json] => {
                    self.tenant.append(stream, key, kind, json.parse().unwrap())
                }
                ["param", name, json] => {
                    _ = self.options.params.insert(name.into(), json.parse().unwrap())
                }
                ["json"] => as_json = true,
                _ => panic!("unknown setting: {setting}"),
            }
        }
        for statement in parse_script(text)? {
            match statement.command {
                Command::Query(query) => {
                    let outcome = query.run(&self.tenant, &self.tenant.indexed, &self.options)?;
                    self.tenant.commit(outcome.writes);
                    let answer = outcome.answer;
                    if as_json {
                        let mut json = Vec::new();
                        answer.write_json(&mut json);
                        serde_json::from_slice::<serde_json::Value>(&json).unwrap();
                        printed.push(String::from_utf8(json).unwrap());
                        continue;
                    }
                    let lone = std::slice::from_ref(&answer);
                    for within in if query.is_atomic() { &answer.statements[..] } else { lone } {
                        match within.kind {
                            AnswerKind::Selected => printed.extend(within.rows.iter().cloned()),
                            kind => {
                                printed.push(format!("{kind:?} {}", within.affected).to_lowercase())
                            }
                        }
                    }
                    printed.extend(
                        answer.warnings.iter().map(|warning| format!("warning: {warning}")),
                    );
                }
                Command::Schema(schema) => self.tenant.indexed.add(schema)?,
                other => printed.push(format!("line {}: {other:?}", statement.line)),
            }
        }
        Ok(())
    }
}
