//! The file and line of each event. Many errors are detected only later, when a pipe cannot be read
//! again.

use groundhog_domain::store::Position;

use crate::records::SourceLocation;

#[derive(Default)]
pub(crate) struct Lines {
    files: Vec<File>,
}

struct File {
    name: String,
    last_line: u64,
    /// Runs of events, each event so many lines after the last. NDJSON has one run.
    runs: Vec<(u32, u32)>,
}

impl Lines {
    pub(crate) fn start_file(&mut self, name: String) {
        self.files.push(File { name, last_line: 0, runs: Vec::new() });
    }

    /// Records the line of the next event.
    pub(crate) fn push(&mut self, line: u64) {
        let Some(file) = self.files.last_mut() else { return };
        let step = u32::try_from(line - file.last_line).unwrap_or(u32::MAX);
        file.last_line = line;
        match file.runs.last_mut() {
            Some((events, same)) if *same == step && *events < u32::MAX => *events += 1,
            _ => file.runs.push((1, step)),
        }
    }

    pub(crate) fn find(&self, position: Position) -> Option<(&str, SourceLocation)> {
        let mut left = position.0;
        for file in &self.files {
            let mut line = 0;
            for &(events, step) in &file.runs {
                let here = left.min(events.into());
                (left, line) = (left - here, line + here * u64::from(step));
                if left == 0 {
                    return Some((&file.name, SourceLocation { line, column: 1 }));
                }
            }
        }
        None
    }
}
