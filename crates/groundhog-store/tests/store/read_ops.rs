//! Every kind of read operation, run on the store and compared with the model.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::ControlFlow;

use fastrand::Rng;
use groundhog_store::{
    EventId, Filter, Position, Scan, Snapshot, SourceName, StreamName, StreamSummary, Timestamp,
};

use crate::model::{Failure, Row, ensure};

#[derive(Debug)]
enum ReadOp {
    Scan(Scan),
    Latest(Filter),
    Events(Vec<Position>),
    Id(EventId),
    Time(Timestamp),
    Batch { source: String, batch_id: String },
    Streams(Page),
}

#[derive(Debug)]
struct Page {
    source: Option<SourceName>,
    after: Option<(SourceName, StreamName)>,
    through: Position,
    limit: usize,
}

/// Runs `count` random read operations on `log`, which must contain exactly `rows`.
pub(crate) fn check_reads(
    log: &Snapshot,
    rows: &[Row],
    rng: &mut Rng,
    count: usize,
) -> Result<(), Failure> {
    if rows.is_empty() {
        let source = Filter { source: Some("shop".parse().unwrap()), ..Filter::default() };
        return ReadOp::Latest(source).check(log, rows);
    }
    (0..count)
        .try_for_each(|_| ReadOp::random(&mut ArgumentGenerator { rng, rows }).check(log, rows))
}

struct ArgumentGenerator<'a> {
    rng: &'a mut Rng,
    rows: &'a [Row],
}

impl<'a> ArgumentGenerator<'a> {
    fn row(&mut self) -> &'a Row {
        &self.rows[self.rng.usize(..self.rows.len())]
    }

    /// Often at an edge of the log or of a batch, since files end where batches do.
    fn position(&mut self) -> Position {
        let count = self.rows.len() as u64;
        Position(match self.rng.u8(..8) {
            0 => self.rng.choice([0, 1, count, count + 1, u64::MAX]).unwrap(),
            1 => count.saturating_sub(self.rng.u64(..200)),
            2 | 3 => self.row().batch.first.0 - self.rng.u64(..2),
            _ => self.row().position,
        })
    }

    /// Mostly the field of `row`, and otherwise that of another row or of none.
    fn field<T: std::str::FromStr<Err: Debug>>(&mut self, row: &Row, get: fn(&Row) -> &str) -> T {
        let text = match self.rng.u8(..12) {
            0 => self.rng.choice(["absent", "shop", "k1"]).unwrap(),
            1 | 2 => get(self.row()),
            _ => get(row),
        };
        text.parse().unwrap()
    }

    fn filter(&mut self) -> Filter {
        let row = self.row();
        Filter {
            source: self.rng.bool().then(|| self.field(row, |row| &row.draft.source)),
            stream: self.rng.bool().then(|| self.field(row, |row| &row.input().stream)),
            record_key: self.rng.bool().then(|| self.field(row, |row| &row.input().record_key)),
            kind: self.rng.bool().then(|| self.field(row, |row| &row.input().kind)),
        }
    }

    fn limit(&mut self) -> usize {
        let any = self.rng.usize(..=self.rows.len());
        self.rng.choice([0, 1, 2, 7, 100, 1024, 1025, any, usize::MAX]).unwrap()
    }

    /// An event's ID, or one with a digit changed, which is adjacent or distant.
    fn id(&mut self) -> EventId {
        let mut text = self.row().id.text();
        if let Some(digit) =
            self.rng.choice([None, None, Some(35), Some(30), Some(12), Some(2)]).unwrap()
        {
            text[digit] = self.rng.digit(16) as u8;
        }
        str::from_utf8(&text).unwrap().parse().unwrap()
    }
}

impl ReadOp {
    fn random(generator: &mut ArgumentGenerator<'_>) -> Self {
        let row = generator.row();
        match generator.rng.u8(..12) {
            0 => Self::Latest(generator.filter()),
            1 => Self::Events((0..generator.rng.u8(1..6)).map(|_| generator.position()).collect()),
            2 => Self::Id(generator.id()),
            3 => Self::Time(Timestamp::from_millis(
                row.batch.observed_at.millis() + generator.rng.i64(-1..=1),
            )),
            4 | 5 => Self::Batch {
                source: generator.field(row, |row| &row.draft.source),
                batch_id: generator.field(row, |row| &row.draft.batch_id),
            },
            6 | 7 => Self::Streams(Page {
                source: generator.rng.bool().then(|| generator.field(row, |row| &row.draft.source)),
                after: generator.rng.bool().then(|| {
                    let source = generator.field(row, |row| &row.draft.source);
                    (source, generator.field(row, |row| &row.input().stream))
                }),
                through: generator.position(),
                limit: generator.limit(),
            }),
            _ => Self::Scan(Scan {
                filter: generator.filter(),
                after: if generator.rng.bool() { generator.position() } else { Position(0) },
                through: generator.rng.bool().then(|| generator.position()),
                newest_first: generator.rng.bool(),
                limit: generator.rng.bool().then(|| generator.limit()),
            }),
        }
    }

    fn check(&self, log: &Snapshot, rows: &[Row]) -> Result<(), Failure> {
        let count = |keep: &dyn Fn(&Row) -> bool| {
            Position(rows.iter().filter(|row| keep(row)).count() as u64)
        };
        match self {
            Self::Scan(scan) => {
                let through = scan.through.map_or(u64::MAX, |through| through.0);
                let within = |row: &&Row| scan.after.0 < row.position && row.position <= through;
                let mut expected: Vec<_> = matching(rows, &scan.filter).filter(within).collect();
                if scan.newest_first {
                    expected.reverse();
                }
                expected.truncate(scan.limit.unwrap_or(usize::MAX));
                self.check_visited(&expected, |visit| log.scan(scan, visit))
            }
            Self::Events(positions) => {
                let row = |at: &Position| rows.get(at.0.wrapping_sub(1) as usize);
                let first = log.event(positions[0], |event| event.event_id)?;
                self.check_equal(first, row(&positions[0]).map(|row| row.id))?;
                let mut expected: Vec<_> = positions.iter().filter_map(row).collect();
                expected.sort_by_key(|row| row.position);
                self.check_visited(&expected, |visit| log.events(positions, visit))
            }
            Self::Latest(filter) => self.check_equal(
                log.latest(filter)?,
                matching(rows, filter).next_back().map(|row| row.id),
            ),
            Self::Id(id) => {
                let position =
                    rows.iter().find(|row| row.id == *id).map(|row| Position(row.position));
                self.check_equal(log.position_of(*id)?, position)?;
                self.check_equal(log.position_through(*id)?, count(&|row| row.id <= *id))
            }
            Self::Time(time) => self.check_equal(
                log.position_before(*time)?,
                count(&|row| row.batch.observed_at < *time),
            ),
            Self::Batch { source, batch_id } => {
                let is_match =
                    |row: &&Row| row.draft.batch_id == *batch_id && row.draft.source == *source;
                self.check_equal(
                    log.batch(source, batch_id)?,
                    rows.iter().find(is_match).map(|row| row.batch),
                )
            }
            Self::Streams(page) => {
                let after = page.after.as_ref().map(|(source, stream)| (source, stream));
                let listed = log.streams(page.source.as_ref(), after, page.through, page.limit)?;
                self.check_equal(listed, page.of(rows))
            }
        }
    }

    fn check_equal<T: PartialEq + Debug>(&self, found: T, expected: T) -> Result<(), Failure> {
        ensure!(found == expected, "{self:?}\nexpected {expected:?}\nfound {found:?}");
        Ok(())
    }

    /// The events that are visited before an error must be correct too.
    fn check_visited(
        &self,
        expected: &[&Row],
        read: impl FnOnce(Visit<'_>) -> Result<(), groundhog_store::Error>,
    ) -> Result<(), Failure> {
        let (mut expected, mut mismatch) = (expected.iter(), None);
        let result = read(&mut |event| {
            let row = expected.next();
            if row.is_some_and(|row| row.is(event)) {
                return ControlFlow::Continue(());
            }
            mismatch = Some((row.map(|row| row.position), event.position.0));
            ControlFlow::Break(())
        });
        ensure!(mismatch.is_none(), "{self:?}\nthe expected and the found event: {mismatch:?}");
        result?;
        self.check_equal(None, expected.next().map(|row| row.position))
    }
}

type Visit<'a> = &'a mut dyn FnMut(&groundhog_store::Event<'_>) -> ControlFlow<()>;

fn matching<'a>(rows: &'a [Row], filter: &Filter) -> impl DoubleEndedIterator<Item = &'a Row> {
    let matches = |expected_text: Option<&str>, text: &str| {
        expected_text.is_none_or(|expected_text| expected_text == text)
    };
    rows.iter().filter(move |row| {
        matches(filter.record_key.as_deref(), &row.input().record_key)
            && matches(filter.stream.as_deref(), &row.input().stream)
            && matches(filter.source.as_deref(), &row.draft.source)
            && matches(filter.kind.as_deref(), &row.input().kind)
    })
}

impl Page {
    fn of(&self, rows: &[Row]) -> Vec<StreamSummary> {
        let mut streams = BTreeMap::new();
        for row in rows.iter().take_while(|row| row.position <= self.through.0) {
            let total =
                streams.entry((&*row.draft.source, &*row.input().stream)).or_insert((0, row.id));
            *total = (total.0 + 1, row.id);
        }
        let after = self.after.as_ref().map(|(source, stream)| (&**source, &**stream));
        (streams.into_iter())
            .filter(|(name, _)| self.source.as_deref().is_none_or(|source| source == name.0))
            .filter(|(name, _)| Some(*name) > after)
            .take(self.limit)
            .map(|((source, stream), (event_count, frontier_event_id))| StreamSummary {
                source: source.parse().unwrap(),
                stream: stream.parse().unwrap(),
                frontier_event_id,
                event_count,
            })
            .collect()
    }
}
