//! Saved rows, and the order in which they are drawn.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Deserialize;

/// The benchmark's tables that have a peer, and their headings. No other is drawn.
const HEADINGS: [(&str, &str); 5] = [
    ("peers", "The log"),
    ("transports", "APIs and listeners"),
    ("inputs", "Other inputs"),
    ("queries", "Queries"),
    ("commands", "Commands"),
];

#[derive(Deserialize)]
struct Saved {
    rows: Vec<Row>,
}

#[derive(Deserialize)]
pub(super) struct Row {
    id: String,
    table: String,
    title: String,
    ratio: Option<f64>,
    against: Option<String>,
    floor: Option<f64>,
}

pub(super) struct Group {
    pub(super) heading: String,
    /// The best first.
    pub(super) bars: Vec<Bar>,
}

pub(super) struct Bar {
    pub(super) title: String,
    pub(super) ratio: f64,
    pub(super) against: String,
    pub(super) floor: Option<f64>,
}

pub(super) fn parse(text: &str) -> Result<Vec<Row>> {
    let Saved { rows } = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    for row in &rows {
        let is_positive = row.ratio.iter().chain(&row.floor).all(|&value| value > 0.0);
        ensure!(is_positive, "the ratio and floor of {} must be above 0", row.id);
    }
    Ok(rows)
}

/// Keeps the last row of each name and title, if it has a ratio to a peer.
pub(super) fn arrange(rows: Vec<Row>) -> Vec<Group> {
    let latest: BTreeMap<_, _> =
        rows.into_iter().map(|row| ((row.id.clone(), row.title.clone()), row)).collect();
    let mut groups = BTreeMap::<_, Vec<Bar>>::new();
    for Row { table, title, ratio, against, floor, .. } in latest.into_values() {
        let Some(ratio) = ratio else { continue };
        let Some(event_key) = HEADINGS.iter().position(|(name, _)| *name == table) else {
            continue;
        };
        let against = against.unwrap_or_default();
        groups.entry(event_key).or_default().push(Bar { title, ratio, against, floor });
    }
    let group = |(event_key, mut bars): (usize, Vec<Bar>)| {
        bars.sort_by(|left, right| right.ratio.total_cmp(&left.ratio));
        Group { heading: HEADINGS[event_key].1.into(), bars }
    };
    groups.into_iter().map(group).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn file(rows: &[(&str, &str, Option<f64>)]) -> Result<Vec<Row>> {
        let rows = rows.iter().map(|(table, title, ratio)| {
            json!({"id": "row", "table": table, "title": title, "ratio": ratio})
        });
        parse(&json!({"rows": rows.collect::<Vec<_>>()}).to_string())
    }

    #[test]
    fn later_rows_replace_earlier_ones_and_the_best_comes_first() {
        let first = [("new", "d", Some(1.0)), ("peers", "a", Some(9.0)), ("peers", "b", Some(2.0))];
        let mut rows = file(&first).unwrap();
        rows.extend(file(&[("peers", "a", Some(0.5)), ("peers", "c", None)]).unwrap());
        let groups = arrange(rows);
        let bars = groups.iter().flat_map(|group| {
            group.bars.iter().map(|bar| (&*group.heading, &*bar.title, bar.ratio))
        });
        let log = HEADINGS[0].1;
        assert_eq!(Vec::from_iter(bars), [(log, "b", 2.0), (log, "a", 0.5)]);
    }

    #[test]
    fn a_ratio_that_has_no_logarithm_is_refused() {
        assert!(file(&[("peers", "a", Some(0.0))]).is_err());
    }
}
