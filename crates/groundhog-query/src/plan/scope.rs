//! What the names in a pipeline stand for, stage by stage.

use super::binder::{Binder, Binding, Bound, TypeInfo};
use super::{Path, ProjectedField, Source};
use crate::error::{Result, Span};
use crate::eval::{Expr, Label, Op, Slot, WholeRow};
use crate::suggest::{quoted, suggest_choices};
use crate::value::Value;
use crate::{Error, EventField, Type};

#[derive(Clone, Copy)]
enum BuiltIn {
    Id,
    Lsn,
    Payload,
    Event(EventField),
}

const ROW_FIELDS: [(&str, BuiltIn, Option<Type>); 6] = [
    ("id", BuiltIn::Id, Some(Type::Text)),
    ("_payload", BuiltIn::Payload, None),
    ("_event_id", BuiltIn::Event(EventField::EventId), Some(Type::Text)),
    ("_lsn", BuiltIn::Lsn, Some(Type::Int)),
    ("_observed_at", BuiltIn::Event(EventField::ObservedAt), Some(Type::Time)),
    ("_occurred_at", BuiltIn::Event(EventField::OccurredAt), Some(Type::Time)),
];

/// In the order in which replay shows them.
const LOG_FIELDS: [(&str, BuiltIn, Option<Type>); 13] = [
    ("event_id", BuiltIn::Event(EventField::EventId), Some(Type::Text)),
    ("source", BuiltIn::Event(EventField::Source), Some(Type::Text)),
    ("stream", BuiltIn::Event(EventField::Stream), Some(Type::Text)),
    ("record_key", BuiltIn::Id, Some(Type::Text)),
    ("kind", BuiltIn::Event(EventField::Kind), Some(Type::Text)),
    ("occurred_at", BuiltIn::Event(EventField::OccurredAt), Some(Type::Time)),
    ("observed_at", BuiltIn::Event(EventField::ObservedAt), Some(Type::Time)),
    ("payload", BuiltIn::Payload, None),
    ("content_hash", BuiltIn::Event(EventField::ContentHash), Some(Type::Text)),
    ("batch_id", BuiltIn::Event(EventField::BatchId), Some(Type::Text)),
    ("event_hash", BuiltIn::Event(EventField::EventHash), Some(Type::Text)),
    ("erased", BuiltIn::Event(EventField::Erased), Some(Type::Bool)),
    ("_lsn", BuiltIn::Lsn, Some(Type::Int)),
];

/// Whether every row of a collection has a field of this name, whatever its payload.
pub(crate) fn is_built_in(name: &str) -> bool {
    ROW_FIELDS.iter().any(|field| field.0 == name)
}

pub(super) type Columns<'p> = Vec<(&'p str, Option<Type>)>;

impl<'p> Binder<'p> {
    pub(super) fn binding(&self, name: &str) -> Option<&Binding<'p>> {
        self.names.iter().find(|(known, _)| *known == name).map(|(_, binding)| binding)
    }

    pub(super) fn resolve(&mut self, name: &'p str, span: Span) -> Result<Bound<'p>> {
        match (self.binding(name).cloned(), self.shaped_by) {
            (Some(Binding::Value(slot, type_info)), _) => {
                Ok(Bound { expr: Expr::slot(slot, span), type_info })
            }
            (Some(Binding::Row(source)), _) => Ok(Bound {
                expr: self.row_of(source, true, Vec::new()),
                type_info: TypeInfo::default(),
            }),
            (None, None) => self.field(0, name, span),
            (None, Some(stage)) => {
                let left: Vec<_> = self.names.iter().map(|(name, _)| *name).collect();
                let hint = suggest_choices(name, &left, "it leaves");
                let name = quoted(name);
                Err(Error::invalid(format!("there is no {name} after `{stage}`; {hint}")))
            }
        }
    }

    pub(super) fn field(&mut self, source: usize, name: &'p str, span: Span) -> Result<Bound<'p>> {
        let is_log = self.sources[source].collection.is_none();
        let built_in = match is_log {
            true => LOG_FIELDS.iter().chain(&ROW_FIELDS[1..]).find(|field| field.0 == name),
            false => ROW_FIELDS.iter().find(|field| field.0 == name),
        };
        let (slot, type_info) = match built_in {
            Some((_, which, ty)) => {
                if name == "id" {
                    self.request_id_check(source, span)?;
                }
                self.built_in(source, *which, *ty)?
            }
            None if is_log => {
                let hint =
                    suggest_choices(name, &LOG_FIELDS.map(|field| field.0), "its fields are");
                let (name, path) = (quoted(name), quoted(&format!("payload.{name}")));
                return Err(Error::invalid(format!(
                    "an event has no field {name} (in the payload, that is {path}); {hint}"
                )));
            }
            None => self.member(source, name)?,
        };
        Ok(Bound { expr: Expr::slot(slot, span), type_info })
    }

    fn built_in(
        &mut self,
        index: usize,
        which: BuiltIn,
        ty: Option<Type>,
    ) -> Result<(Slot, TypeInfo<'p>)> {
        let (source, type_info) = (&self.sources[index], TypeInfo::of(ty));
        Ok(match which {
            BuiltIn::Id => {
                (source.id, TypeInfo { is_id: source.collection.is_some(), ..type_info })
            }
            BuiltIn::Lsn => (source.lsn, type_info),
            BuiltIn::Payload => {
                let path = Some(Path { source: index, steps: Vec::new(), is_explicit: true });
                (source.payload, TypeInfo { path, ..type_info })
            }
            BuiltIn::Event(field) => match source.event.iter().find(|known| known.0 == field) {
                Some((_, slot)) => (*slot, type_info),
                None => {
                    let slot = self.slot()?;
                    self.sources[index].event.push((field, slot));
                    (slot, type_info)
                }
            },
        })
    }

    fn member(&mut self, index: usize, name: &'p str) -> Result<(Slot, TypeInfo<'p>)> {
        let source = &self.sources[index];
        let declared = source.schema.map(|schema| schema.declared(name)).transpose()?;
        let escaped_name = self.escape_name(name)?;
        let slot = match source.members.iter().find(|known| known.0 == name) {
            Some((_, slot)) => *slot,
            None => {
                let default = declared.and_then(|field| field.default_json()).unwrap_or_default();
                let (slot, default) = (self.slot()?, Value::read(default, self.arena)?);
                self.sources[index].members.push((name, slot));
                self.projection[index].push(ProjectedField { escaped_name, slot, default });
                slot
            }
        };
        // What lies within a default is in no payload, so its absence there proves nothing.
        let path = declared.is_none_or(|field| field.default.is_none()).then(|| Path {
            source: index,
            steps: vec![Some(escaped_name)],
            is_explicit: false,
        });
        let ty = declared.map(|field| field.ty);
        Ok((slot, TypeInfo { ty, declared: declared.is_some(), path, ..TypeInfo::default() }))
    }

    fn row_of(
        &self,
        source: usize,
        canonical: bool,
        added: Vec<(Label<'p>, Expr<'p>)>,
    ) -> Expr<'p> {
        let Source { id, payload, schema, span, .. } = self.sources[source];
        let (added, values): (_, Vec<_>) = added.into_iter().unzip();
        let args = [Expr::slot(id, span), Expr::slot(payload, span)].into_iter().chain(values);
        Expr::new(Op::Row(Box::new(WholeRow { schema, added, canonical })), args.collect(), span)
    }

    /// The row as `distinct` compares it. Rows that no stage has shaped differ by their ids, so
    /// only shaped rows need their times compared by instant.
    pub(super) fn distinct_row(&mut self) -> Result<Expr<'p>> {
        let (mut row, columns) = self.whole_row()?;
        if self.shaped_by.is_some() {
            let to_key = |(expr, (_, ty))| {
                Ok(self.to_sort_key(Bound { expr, type_info: TypeInfo::of(ty) })?.expr)
            };
            row.args = row.args.into_iter().zip(columns).map(to_key).collect::<Result<_>>()?;
        }
        Ok(row)
    }

    /// The row as an answer would show it here, and the columns that it is sure to have.
    pub(super) fn whole_row(&mut self) -> Result<(Expr<'p>, Columns<'p>)> {
        let Source { collection, schema, span, .. } = self.sources[0];
        let is_open = self.shaped_by.is_none();
        let mut names: Vec<_> = self.names.iter().map(|(name, _)| *name).collect();
        let mut columns = Columns::new();
        if is_open && collection.is_none() {
            let own = LOG_FIELDS.iter().map(|field| field.0);
            names.splice(0..0, own.filter(|name| self.binding(name).is_none()));
        } else if is_open {
            columns.push(("id", Some(Type::Text)));
            let declared = schema.iter().flat_map(|schema| schema.stored());
            let shown = declared.filter(|field| self.binding(field.name()).is_none());
            columns.extend(shown.map(|field| (field.name(), Some(field.ty))));
        }
        let mut members = Vec::new();
        for name in names {
            let Bound { expr, type_info } = self.resolve(name, span)?;
            let sparse = self.binding(name).is_none() && ["occurred_at", "erased"].contains(&name);
            columns.extend((!sparse).then_some((name, type_info.ty)));
            members.push((Label { sparse, ..self.label(name)? }, expr));
        }
        if is_open && collection.is_some() {
            return Ok((self.row_of(0, false, members), columns));
        }
        let (labels, values) = members.into_iter().unzip();
        Ok((Expr::new(Op::Object(labels), values, span), columns))
    }
}
