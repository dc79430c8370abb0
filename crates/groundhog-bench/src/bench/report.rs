//! The results, as Markdown tables and as JSON.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Unit {
    /// Events in a second.
    Events,
    /// Requests in a second.
    Requests,
    Seconds,
    Bytes,
    /// Of something of which fewer is better.
    Count,
}

#[derive(Clone, Copy)]
pub(super) struct Figure {
    pub(super) value: f64,
    pub(super) cpu: Option<Cpu>,
    pub(super) rejections: u64,
}

/// Cores kept busy.
#[derive(Clone, Copy)]
pub(super) struct Cpu {
    pub(super) server: f64,
    pub(super) generator: f64,
}

/// Rows that compare the same things, and so share a table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Table {
    Peers,
    Inputs,
    Transports,
    Apis,
    Queries,
    Views,
    Commands,
    Verify,
    CommandMemory,
    #[serde(rename = "bare")]
    Baseline,
    Bucket,
    Scale,
}

pub(super) struct Row {
    /// The name that chooses it on the command line, which some rows share.
    pub(super) id: String,
    pub(super) table: Table,
    pub(super) title: String,
    pub(super) unit: Unit,
    /// The least ratio that is acceptable.
    pub(super) floor: Option<f64>,
    /// By column. The first is judged against the best of the others.
    pub(super) figures: Vec<(&'static str, Figure)>,
    /// A column that is shown with a ratio of its own, and that the floor does not apply to.
    pub(super) unranked: Option<&'static str>,
}

impl From<Duration> for Figure {
    fn from(time: Duration) -> Self {
        Self::of(time.as_secs_f64())
    }
}

impl Figure {
    pub(super) fn bytes(bytes: u64) -> Self {
        Self::of(bytes as f64)
    }

    pub(super) fn rate(events: u64, time: Duration) -> Self {
        Self::of(events as f64 / time.as_secs_f64())
    }

    pub(super) fn of(value: f64) -> Self {
        Self { value, cpu: None, rejections: 0 }
    }

    pub(super) fn show(&self, unit: Unit) -> String {
        let mut text = match unit {
            Unit::Events => format!("{} events/s", count(self.value)),
            Unit::Requests => format!("{} requests/s", count(self.value)),
            Unit::Seconds => format!("{} ms", three_digits(self.value * 1e3)),
            Unit::Count => count(self.value),
            Unit::Bytes => megabytes(self.value),
        };
        if let Some(Cpu { server, generator }) = self.cpu {
            text += &format!(" ({:.0}% + {:.0}%)", server * 100.0, generator * 100.0);
        }
        if self.rejections > 0 {
            text += &format!(", {} rejected", self.rejections);
        }
        text
    }
}

impl Row {
    pub(super) fn new(
        id: &str,
        table: Table,
        title: impl Into<String>,
        unit: Unit,
        floor: Option<f64>,
    ) -> Self {
        let (id, title) = (id.into(), title.into());
        Self { id, table, title, unit, floor, figures: Vec::new(), unranked: None }
    }

    /// Above 1 when the first figure is better than all the others.
    fn ratio(&self) -> Option<f64> {
        self.best_other().map(|(_, ratio)| ratio)
    }

    /// The column that is hardest to beat, and the ratio to it.
    fn best_other(&self) -> Option<(&'static str, f64)> {
        let others = self.figures.iter().skip(1).filter(|(name, _)| Some(*name) != self.unranked);
        others.map(|(name, other)| (*name, self.ratio_to(other))).min_by(|l, r| l.1.total_cmp(&r.1))
    }

    fn ratio_to(&self, other: &Figure) -> f64 {
        let (_, judged) = self.figures[0];
        match self.unit {
            Unit::Events | Unit::Requests => judged.value / other.value,
            Unit::Seconds | Unit::Bytes | Unit::Count => other.value / judged.value,
        }
    }

    fn cells(&self, columns: &[&str]) -> Vec<String> {
        let figure = |column| self.figures.iter().find(|(name, _)| name == column);
        let mut cells = vec![self.title.clone()];
        cells.extend(columns.iter().map(|column| match figure(column) {
            Some((name, figure)) if Some(*name) == self.unranked => {
                format!("{}, ratio {:.2}", figure.show(self.unit), self.ratio_to(figure))
            }
            Some((_, figure)) => figure.show(self.unit),
            None => String::new(),
        }));
        cells.push(self.ratio().map_or_else(String::new, |ratio| format!("{ratio:.2}")));
        cells.push(self.floor_cell());
        cells
    }

    fn floor_cell(&self) -> String {
        match (self.floor, self.ratio()) {
            (Some(floor), Some(ratio)) if ratio < floor => format!("{floor:.2}, **missed**"),
            (Some(floor), _) => format!("{floor:.2}"),
            (None, _) => String::new(),
        }
    }
}

pub(super) fn json(legend: &str, rows: &[Row]) -> Value {
    let rows = rows.iter().map(|row| {
        let Row { id, table, title, unit, floor, figures, unranked } = row;
        let figures = figures.iter().map(|(name, Figure { value, .. })| {
            json!({"name": name, "value": value, "aside": Some(*name) == *unranked})
        });
        json!({
            "id": id, "table": table, "title": title, "unit": unit,
            "figures": figures.collect::<Vec<_>>(), "ratio": row.ratio(), "floor": floor,
            "against": row.best_other().map(|(name, _)| name),
        })
    });
    json!({"legend": legend, "rows": rows.collect::<Vec<_>>()})
}

/// Every row that has a ratio, the worst first.
pub(super) fn ranking(rows: &[Row]) -> String {
    let mut ranked: Vec<_> = rows.iter().filter_map(|row| Some((row, row.best_other()?))).collect();
    ranked.sort_by(|(_, (_, left)), (_, (_, right))| left.total_cmp(right));
    let lines = ranked.into_iter().map(|(row, (other, ratio))| {
        line(&[&format!("{ratio:.2}"), &row.floor_cell(), &row.id, &row.title, other])
    });
    head(&["ratio", "floor", "row", "workload", "against"]) + &lines.collect::<String>()
}

fn head(columns: &[&str]) -> String {
    format!("\n{}{}", line(columns), line(&vec!["---"; columns.len()]))
}

fn line(cells: &[&str]) -> String {
    format!("| {} |\n", cells.join(" | "))
}

pub(super) fn tables(rows: &[Row]) -> String {
    let (mut text, mut rows) = (String::new(), Vec::from_iter(rows));
    rows.sort_by_key(|row| row.table);
    for table in rows.chunk_by(|left, right| left.table == right.table) {
        let mut columns = Vec::new();
        for &(name, _) in table.iter().flat_map(|row| &row.figures) {
            if !columns.contains(&name) {
                columns.push(name);
            }
        }
        text += &head(&[&["workload"], &columns[..], &["ratio", "floor"]].concat());
        for row in table {
            text += &line(&row.cells(&columns).iter().map(String::as_str).collect::<Vec<_>>());
        }
    }
    text
}

/// Such as `950`, `12.5k` or `1.14M`.
pub(super) fn count(value: f64) -> String {
    match value {
        ..999.5 => format!("{value:.0}"),
        999.5..999_500.0 => three_digits(value / 1e3) + "k",
        _ => three_digits(value / 1e6) + "M",
    }
}

pub(super) fn megabytes(bytes: f64) -> String {
    three_digits(bytes / 1e6) + " MB"
}

fn three_digits(value: f64) -> String {
    let decimals = [99.95, 9.995, 0.9995].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ratio_is_to_the_best_peer_whichever_way_the_unit_runs() {
        let row = |title, unit| {
            let figures = [("Ours", 3_000_000), ("Near", 1_000_000), ("Far", 12_000_000)];
            let figures = figures.map(|(name, value)| (name, Figure::bytes(value))).into();
            Row { figures, ..Row::new("id", Table::Peers, title, unit, Some(0.3)) }
        };
        let unranked = Row { unranked: Some("Near"), ..row("aside", Unit::Bytes) };
        let rows = [unranked, row("speed", Unit::Events), row("size", Unit::Bytes)];
        assert_eq!(
            tables(&rows) + &ranking(&rows),
            "
| workload | Ours | Near | Far | ratio | floor |
| --- | --- | --- | --- | --- | --- |
| aside | 3.00 MB | 1.00 MB, ratio 0.33 | 12.0 MB | 4.00 | 0.30 |
| speed | 3.00M events/s | 1.00M events/s | 12.0M events/s | 0.25 | 0.30, **missed** |
| size | 3.00 MB | 1.00 MB | 12.0 MB | 0.33 | 0.30 |

| ratio | floor | row | workload | against |
| --- | --- | --- | --- | --- |
| 0.25 | 0.30, **missed** | id | speed | Far |
| 0.33 | 0.30 | id | size | Near |
| 4.00 | 0.30 | id | aside | Far |
"
        );
    }
}
