//! Decides a plan's deferred warnings after execution.
//!
//! While a query runs, it notes only which kinds of value each expression gave. A path that gave
//! nothing but null is then looked for in the rows, since it may be there as null, or in rows that
//! an earlier filter dropped.

use std::collections::BTreeSet;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;

use super::Run;
use super::findings::Mismatch;
use super::paths::{collect_paths, extend_path, nearest_path, rewrite_path_prefix, row_has};
use crate::error::{Result, SourceLocation, Span, printable};
use crate::plan::{DeferredWarning, ObservedTypes, Output, Path, RowLimit, Sink, kind_names};
use crate::suggest::quoted;
use crate::type_error::format_row;
use crate::value::{Arena, Kind, Kinds};
use crate::{Access, Error, Request, Target};

const MAX_WARNINGS: usize = 20;

/// How much of the data is searched for a path to suggest.
const SAMPLED_ROWS: usize = 200;
const SAMPLED_DEPTH: usize = 6;

/// A path that no row has.
struct MissingPath {
    span: Span,
    hint: String,
}

impl Run<'_> {
    fn kinds(&self, observed: ObservedTypes) -> Kinds {
        match observed {
            ObservedTypes::Fixed(kinds) => kinds,
            ObservedTypes::Watched(watch) => self.observed[watch as usize].load(Relaxed),
        }
    }

    fn get_non_null_kinds(&self, observed: ObservedTypes) -> Kinds {
        self.kinds(observed) & !Kind::Null.bit()
    }

    /// `filter deletd == null |> delete` would otherwise empty the collection, `sort agee |> take 1`
    /// would pick the wrong row, and `update { balance: balanse - 10 }` would write null.
    ///
    /// A read that guards a write with `expect` fails only for a path that is close to an existing one.
    pub(super) fn check_write_paths(&self, text: &str) -> Result<()> {
        let is_read = matches!(self.plan.output, Output::Select { .. });
        let has_expect = || {
            let mut sinks = self.plan.fragments.iter().map(|fragment| &fragment.sink);
            sinks.any(|sink| matches!(sink, Sink::Collect { row_limit: RowLimit::Exactly(..), .. }))
        };
        let Some(name) = self.plan.sources[0].collection.filter(|_| !is_read || has_expect())
        else {
            return Ok(());
        };
        let is_intended = |path: &Path<'_>| {
            path.is_explicit
                || matches!(&self.plan.output, Output::Update { paths, .. } if paths.contains(&path.steps))
        };
        let candidates = self.plan.deferred_warnings.iter().filter_map(|warning| {
            let DeferredWarning::Path { watch, path, span } = warning else { return None };
            let kinds = self.kinds(ObservedTypes::Watched(*watch));
            let is_missing = kinds == Kind::Null.bit() || kinds == 0 && !is_read;
            (is_missing && path.source == 0 && !is_intended(path)).then_some((path, *span))
        });
        let everything = Target::Collection { name: name.into(), access: Access::All };
        let missing_paths =
            self.find_missing_paths(text, 0, &everything, None, candidates.collect())?;
        match missing_paths.iter().find(|missing| !is_read || !missing.hint.is_empty()) {
            Some(MissingPath { span, hint }) => {
                let (name, path) = (quoted(name), quoted(span.of(text)));
                let message = format!(
                    "no row of {name} has {path}, so nothing was written (a new field is accepted \
                     if the same `update` sets it, or as a `_payload.` path){hint}"
                );
                Err(Error::invalid(message).at(*span))
            }
            None => Ok(()),
        }
    }

    /// `filter status != "1" |> delete` would otherwise delete every row whose status is a number.
    pub(super) fn check_write_types(&self, text: &str) -> Result<()> {
        reject_write(
            self.plan
                .deferred_warnings
                .iter()
                .find_map(|deferred_warning| self.mismatch(deferred_warning, text)),
        )
    }

    /// `filter amount != 200 |> delete` would otherwise delete the rows whose amount is `"200"`.
    pub(super) fn check_write_mismatches(&self, text: &str) -> Result<()> {
        reject_write(
            self.plan
                .deferred_warnings
                .iter()
                .find_map(|deferred_warning| self.describe_mismatch(deferred_warning, text)),
        )
    }

    /// Describes a comparison that met a number and Text in some row.
    fn describe_mismatch(
        &self,
        deferred_warning: &DeferredWarning<'_>,
        text: &str,
    ) -> Option<(Span, String)> {
        let DeferredWarning::DifferentKinds { spans, watch, .. } = *deferred_warning else {
            return None;
        };
        let findings = self.findings.lock().unwrap_or_else(PoisonError::into_inner);
        let Mismatch { row_id, left_kind, .. } = findings.get_mismatch(watch)?;
        let [a, b] = spans.map(|span| quoted(span.of(text)));
        let (left, right) = (left_kind.name(), left_kind.counterpart()?.name());
        let row = format_row(row_id.as_deref());
        let message = format!(
            "{a} is {left} and {b} is {right}{row}, so they never matched; convert one side with \
             `number()` or `text()`"
        );
        Some((spans[0], message))
    }

    pub(super) fn warnings(&self, text: &str) -> Result<Vec<String>> {
        let mut found: Vec<_> = self
            .plan
            .deferred_warnings
            .iter()
            .filter_map(|deferred_warning| self.mismatch(deferred_warning, text))
            .take(MAX_WARNINGS)
            .collect();
        found.dedup_by_key(|(span, _)| *span);
        let is_read = matches!(self.plan.output, Output::Select { .. });
        for (index, source) in self.plan.sources.iter().enumerate() {
            let candidates = self.plan.deferred_warnings.iter().filter_map(|deferred_warning| {
                match deferred_warning {
                    DeferredWarning::Path { watch, path, span }
                        if is_read && path.source == index =>
                    {
                        (self.kinds(ObservedTypes::Watched(*watch)) == Kind::Null.bit())
                            .then_some((path, *span))
                    }
                    _ => None,
                }
            });
            found.extend(self.check_payload_id(index)?);
            let scanned = source.first.map(|_| self.scanned.load(Relaxed));
            for MissingPath { span, hint } in
                self.find_missing_paths(text, index, &source.target, scanned, candidates.collect())?
            {
                found.push((span, format!("no scanned row has {}{hint}", quoted(span.of(text)))));
            }
        }
        found.sort_by_key(|(span, _)| span.start);
        found.truncate(MAX_WARNINGS);
        let placed =
            |(span, message)| printable(&format!("{}: {message}", SourceLocation::new(span, text)));
        Ok(found.into_iter().map(placed).collect())
    }

    fn mismatch(
        &self,
        deferred_warning: &DeferredWarning<'_>,
        text: &str,
    ) -> Option<(Span, String)> {
        match *deferred_warning {
            _ if let Some(described) = self.describe_mismatch(deferred_warning, text) => {
                Some(described)
            }
            DeferredWarning::MixedGroups { observed, span } => {
                let kinds = self.get_non_null_kinds(observed);
                (kinds.count_ones() > 1).then(|| {
                    let (shown, kinds) = (quoted(span.of(text)), kind_names(kinds));
                    (span, format!("{shown} is {kinds}, depending on the group"))
                })
            }
            DeferredWarning::DifferentKinds { sides, unless, spans, .. } => {
                let [left, right] = sides.map(|side| self.get_non_null_kinds(side));
                (left != 0 && right != 0 && left & (right | unless) == 0).then(|| {
                    let [a, b] = spans.map(|span| quoted(span.of(text)));
                    let (left, right) = (kind_names(left), kind_names(right));
                    (spans[0], format!("{a} is {left} and {b} is {right}, so they never matched"))
                })
            }
            DeferredWarning::UnusableKind { observed, needed, user, span } => {
                let kinds = self.get_non_null_kinds(observed);
                (kinds != 0 && kinds & needed == 0).then(|| {
                    let (shown, kinds, needed) =
                        (quoted(span.of(text)), kind_names(kinds), kind_names(needed));
                    (span, format!("{shown} is {kinds}, but {user} needs {needed}"))
                })
            }
            DeferredWarning::Path { .. } => None,
        }
    }

    /// Those of the paths that are in none of the rows, if there are rows.
    fn find_missing_paths(
        &self,
        text: &str,
        source: usize,
        target: &Target,
        max_rows: Option<usize>,
        mut paths: Vec<(&Path<'_>, Span)>,
    ) -> Result<Vec<MissingPath>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut distinct = foldhash::HashSet::default();
        paths.retain(|(path, _)| distinct.insert(*path));
        let source = &self.plan.sources[source];
        let first = source.first.filter(|_| max_rows.is_some());
        let request = Request { target, needs_payload: true, first };
        let (arena, mut sample, mut rows) = (Arena::new(self.budget), BTreeSet::new(), 0);
        let root = if source.collection.is_some() { "" } else { "payload" };
        self.view.each(&request, |row| {
            arena.spend(row.payload.len() * paths.len())?;
            paths.retain(|(path, _)| !row_has(row.payload, &path.steps));
            rows += 1;
            if rows <= SAMPLED_ROWS && !paths.is_empty() {
                collect_paths(row.payload, &mut root.into(), SAMPLED_DEPTH, &mut sample);
            }
            Ok(!paths.is_empty() && Some(rows) != max_rows)
        })?;
        let to_missing_path = |(path, span): (&Path<'_>, Span)| {
            let mut typed = String::from(root);
            path.steps.iter().for_each(|step| extend_path(&mut typed, *step));
            let nearest = nearest_path(&typed, &sample)
                .map(|path| quoted(&rewrite_path_prefix(path, &typed, span.of(text))));
            MissingPath {
                span,
                hint: nearest.map(|path| format!("; did you mean {path}?")).unwrap_or_default(),
            }
        };
        Ok(paths.into_iter().filter(|_| rows > 0).take(MAX_WARNINGS).map(to_missing_path).collect())
    }
}

fn reject_write(problem: Option<(Span, String)>) -> Result<()> {
    problem.map_or(Ok(()), |(span, message)| {
        Err(Error::type_mismatch(format!("{message}; nothing was written")).at(span))
    })
}
