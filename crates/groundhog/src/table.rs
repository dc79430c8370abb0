//! Rows on a terminal. No value is cut: rows too wide for a table are shown a field to a line.

use std::collections::HashMap;

use console::{Alignment, Term, measure_text_width, pad_str};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::printable::printable;

const GAP: &str = "  ";
const DEFAULT_TERMINAL_WIDTH: usize = 80;
/// A longer name pushes only its own value to the right.
const MAX_LABEL_WIDTH: usize = 40;

#[derive(Deserialize)]
pub(crate) struct Column {
    pub name: String,
    pub r#type: String,
}

/// Values stay text, which keeps their digits, their order of members, and any depth.
pub(crate) type Row<'a> = HashMap<String, &'a RawValue>;

/// A row's values with their columns' numbers, in that order. Rows need not share any members, so
/// a cell for each column could take the square of the result's size.
type Cells = Vec<(usize, String)>;

pub(crate) fn table(columns: &[Column], rows: &[Row<'_>]) -> String {
    if rows.is_empty() || columns.is_empty() {
        return String::new();
    }
    let numbers: HashMap<_, _> = columns.iter().map(|column| &column.name).zip(0..).collect();
    let cells = |row: &Row<'_>| {
        let cells =
            row.iter().filter_map(|(name, value)| Some((*numbers.get(name)?, format_cell(value))));
        let mut cells: Cells = cells.collect();
        cells.sort_unstable();
        cells
    };
    let rows: Vec<_> = rows.iter().map(cells).collect();
    let names: Vec<_> = columns.iter().map(|column| printable(&column.name)).collect();

    let mut widths: Vec<_> = names.iter().map(|name| measure_text_width(name)).collect();
    for (number, text) in rows.iter().flatten() {
        widths[*number] = widths[*number].max(measure_text_width(text));
    }
    let terminal_width =
        Term::stdout().size_checked().map_or(DEFAULT_TERMINAL_WIDTH, |(_, wide)| wide.into());
    if widths.iter().sum::<usize>() + GAP.len() * (widths.len() - 1) > terminal_width {
        return Vec::from_iter(rows.iter().map(|cells| format_record(&names, cells))).join("\n");
    }
    let heading = names.into_iter().enumerate().collect();
    let rule = widths.iter().map(|&width| "-".repeat(width)).enumerate().collect();
    [heading, rule].iter().chain(&rows).map(|cells| format_line(columns, &widths, cells)).collect()
}

fn format_cell(value: &RawValue) -> String {
    printable(serde_json::from_str::<String>(value.get()).as_deref().unwrap_or(value.get()))
}

fn format_line(columns: &[Column], widths: &[usize], cells: &Cells) -> String {
    let mut cells = cells.iter().peekable();
    let padded = columns.iter().zip(widths).enumerate().map(|(number, (column, &width))| {
        let text = cells.next_if(|(at, _)| *at == number).map_or("", |(_, text)| text);
        let is_number = matches!(column.r#type.as_str(), "Int" | "Float");
        pad_str(text, width, if is_number { Alignment::Right } else { Alignment::Left }, None)
    });
    format!("{}\n", Vec::from_iter(padded).join(GAP).trim_end())
}

fn format_record(names: &[String], cells: &Cells) -> String {
    let widths = cells.iter().map(|(number, _)| measure_text_width(&names[*number]));
    let width = widths.max().unwrap_or(0).min(MAX_LABEL_WIDTH);
    let field = |(number, text): &(usize, String)| {
        format!("{}{GAP}{text}\n", pad_str(&names[*number], width, Alignment::Left, None))
    };
    cells.iter().map(field).collect()
}
