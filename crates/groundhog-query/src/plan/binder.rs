//! A partly built plan: its sources, slots, steps and fragments so far.

use groundhog_canon::write_string;

use super::{DeferredWarning, Fragment, Order, Path, ProjectedField, Sink, Source, Step};
use crate::error::{Result, Span};
use crate::eval::{Expr, Label, Slot};
use crate::value::Arena;
use crate::{Access, Error, EventFilter, Params, Schemas, Target, Type};

/// Every row pays for every slot.
const MAX_SLOTS: usize = 4000;

/// What is known of a value before any row is read.
#[derive(Clone, Default)]
pub(super) struct TypeInfo<'p> {
    pub(super) ty: Option<Type>,
    /// Whether a schema gave the type. Only then is a comparison with another type an error.
    pub(super) declared: bool,
    pub(super) is_id: bool,
    /// Whether it is the result of `day()`.
    pub(super) is_day: bool,
    /// Whether a comparison or a logical operator gave it, so that it is never null.
    pub(super) is_condition: bool,
    /// Whether it is an array that was written with a time among its elements.
    pub(super) has_time_elements: bool,
    pub(super) path: Option<Path<'p>>,
}

impl TypeInfo<'_> {
    pub(super) fn of(ty: Option<Type>) -> Self {
        Self { ty, ..Self::default() }
    }
}

pub(super) struct Bound<'p> {
    pub(super) expr: Expr<'p>,
    pub(super) type_info: TypeInfo<'p>,
}

#[derive(Clone)]
pub(super) enum Binding<'p> {
    Value(Slot, TypeInfo<'p>),
    /// The row of a joined source.
    Row(usize),
}

pub(super) struct Binder<'p> {
    pub(super) schemas: &'p Schemas,
    pub(super) params: &'p Params,
    pub(super) arena: &'p Arena<'p>,
    pub(super) sources: Vec<Source<'p>>,
    /// For each source, the fields that its latest `Load` is to read.
    pub(super) projection: Vec<Vec<ProjectedField<'p>>>,
    /// The fragment and step of the first source's latest `Load`.
    pub(super) load: (usize, usize),
    pub(super) fragments: Vec<Fragment<'p>>,
    pub(super) steps: Vec<Step<'p>>,
    pub(super) names: Vec<(&'p str, Binding<'p>)>,
    /// The stage that left only `names`, if one has.
    pub(super) shaped_by: Option<&'static str>,
    /// The keys of the latest `sort`.
    pub(super) sorted: Order,
    /// The slots that distinguish any two rows, and so break every tie.
    pub(super) identity: Vec<Slot>,
    pub(super) slots: usize,
    pub(super) watches: u32,
    pub(super) deferred_warnings: Vec<DeferredWarning<'p>>,
}

impl<'p> Binder<'p> {
    pub(super) fn slot(&mut self) -> Result<Slot> {
        if self.slots == MAX_SLOTS {
            let message = format!("a pipeline names at most {MAX_SLOTS} fields; select fewer");
            return Err(Error::limit(message));
        }
        self.slots += 1;
        Ok(self.slots - 1)
    }

    /// Computes a value once for each row.
    pub(super) fn set(&mut self, expr: Expr<'p>) -> Result<Slot> {
        if let (Some(slot), None) = (expr.as_slot(), expr.watch) {
            return Ok(slot);
        }
        let slot = self.slot()?;
        self.steps.push(Step::Set(slot, expr));
        Ok(slot)
    }

    pub(super) fn order(&self) -> Order {
        self.sorted.iter().copied().chain(self.identity.iter().map(|slot| (*slot, false))).collect()
    }

    pub(super) fn end_fragment(&mut self, sink: Sink<'p>, outputs: Vec<Slot>) {
        self.fragments.push(Fragment { steps: std::mem::take(&mut self.steps), sink, outputs });
    }

    pub(super) fn add_source(&mut self, collection: Option<&'p str>, span: Span) -> Result<usize> {
        let all_events =
            EventFilter { stream: None, record_key: None, kind: None, lsn: 1..=u64::MAX };
        let source = Source {
            collection,
            schema: collection.and_then(|name| self.schemas.get(name)),
            span,
            id: self.slot()?,
            lsn: self.slot()?,
            payload: self.slot()?,
            needs_payload: true,
            event: Vec::new(),
            members: Vec::new(),
            target: collection.map_or(Target::Log(all_events), |name| Target::Collection {
                name: name.into(),
                access: Access::All,
            }),
            first: None,
            id_check: None,
        };
        self.sources.push(source);
        self.projection.push(Vec::new());
        Ok(self.sources.len() - 1)
    }

    /// Fields first named from here on are read here, and so only of the rows that get this far.
    pub(super) fn start_load(&mut self) {
        self.finish_load();
        self.load = (self.fragments.len(), self.steps.len());
        self.steps.push(Step::Load { payload: self.sources[0].payload, projection: Vec::new() });
    }

    pub(super) fn finish_load(&mut self) {
        let (fragment, step) = self.load;
        let steps =
            self.fragments.get_mut(fragment).map_or(&mut self.steps, |done| &mut done.steps);
        if let Some(Step::Load { projection, .. }) = steps.get_mut(step) {
            projection.append(&mut self.projection[0]);
        }
    }

    pub(super) fn escape_name(&self, name: &str) -> Result<&'p [u8]> {
        let quoted = self.arena.build(|out| {
            write_string(out, name);
            Ok(())
        })?;
        Ok(&quoted[1..quoted.len() - 1])
    }

    pub(super) fn label(&self, name: &str) -> Result<Label<'p>> {
        Ok(Label { escaped_name: self.escape_name(name)?, sparse: false })
    }
}
