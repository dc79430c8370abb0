//! Expressions, with their names resolved to slots in a row's frame.

mod arithmetic;
mod compare;
mod constant_list;
mod function;
mod observations;
mod row;

pub(crate) use arithmetic::{inexact, not_a_number};
pub(crate) use compare::UNORDERED_REMEDY;
pub(crate) use constant_list::{ConstantList, sort_and_deduplicate};
pub(crate) use function::{Function, TimeUnit, TimeUse};
use memchr::memmem;
pub(crate) use observations::{Observations, RowMismatch};
pub(crate) use row::{Label, WholeRow};

use crate::Error;
use crate::error::{Result, Span};
use crate::syntax::ast::{Arithmetic, Comparison};
use crate::type_error::{Remedy, TypeError};
use crate::value::{Arena, Kind, Value, exact_integer, json};

/// An index in the frame: the values that one row carries through a pipeline. Each is set once.
pub(crate) type Slot = usize;

pub(crate) struct Expr<'p> {
    pub(crate) op: Op<'p>,
    pub(crate) args: Vec<Expr<'p>>,
    pub(crate) span: Span,
    /// Where to note the kinds of value that this gives, for warnings.
    pub(crate) watch: Option<u32>,
    /// For a test of equality, where to note that it met a number and Text.
    pub(crate) mismatch_watch: Option<u32>,
}

pub(crate) enum Op<'p> {
    Const(Value<'p>),
    Slot(Slot),
    Member(&'p [u8]),
    Index,
    Array,
    Object(Vec<Label<'p>>),
    Row(Box<WholeRow<'p>>),
    Not,
    And,
    Or,
    Compare(Comparison),
    /// `in` a constant list.
    Among(Box<ConstantList<'p>>),
    In {
        by_instant: bool,
    },
    /// With a searcher, if the text to find is constant. `by_instant` applies to elements.
    Contains {
        finder: Option<Box<memmem::Finder<'p>>>,
        by_instant: bool,
    },
    StartsWith,
    Arithmetic(Arithmetic),
    Call(Function),
    /// Passes on a value that is about to be compared with an `id`.
    NoNumber,
    /// Passes on null and this kind. Any other is an error that names the user of the value.
    Require(Kind, &'static str),
    /// Of a record key and the payload's `id`: true if they differ, and otherwise null.
    IsOtherId,
}

/// What an expression is evaluated in.
pub(crate) struct Context<'c, 'a> {
    pub(crate) frame: &'c [Value<'a>],
    pub(crate) arena: &'a Arena<'a>,
    pub(crate) observed: &'c Observations,
}

impl<'p> Expr<'p> {
    pub(crate) fn new(op: Op<'p>, args: Vec<Self>, span: Span) -> Self {
        Self { op, args, span, watch: None, mismatch_watch: None }
    }

    pub(crate) fn slot(slot: Slot, span: Span) -> Self {
        Self::new(Op::Slot(slot), Vec::new(), span)
    }

    pub(crate) fn constant(&self) -> Option<Value<'p>> {
        if let Op::Const(value) = self.op { Some(value) } else { None }
    }

    pub(crate) fn as_slot(&self) -> Option<Slot> {
        if let Op::Slot(slot) = self.op { Some(slot) } else { None }
    }

    pub(crate) fn mark_slots(&self, read: &mut [bool]) {
        self.as_slot().into_iter().for_each(|slot| read[slot] = true);
        self.args.iter().for_each(|arg| arg.mark_slots(read));
    }

    pub(crate) fn reads_only(&self, is_known: &[bool]) -> bool {
        self.as_slot().is_none_or(|slot| is_known[slot])
            && self.args.iter().all(|arg| arg.reads_only(is_known))
    }

    /// `None` unless it is an `and`.
    pub(crate) fn and_operands(&self) -> Option<&[Self]> {
        matches!(self.op, Op::And).then_some(&self.args)
    }

    #[inline]
    pub(crate) fn eval<'a>(&self, cx: &Context<'_, 'a>) -> Result<Value<'a>>
    where
        'p: 'a,
    {
        let value = match self.op {
            Op::Const(value) => value,
            Op::Slot(slot) => cx.frame[slot],
            _ => self.compute(cx).map_err(|error| error.at(self.span))?,
        };
        cx.arena.spend(value.bytes().len())?;
        if let Some(watch) = self.watch {
            cx.observed.add_kind(watch, value.kind());
        }
        Ok(value)
    }

    fn compute<'a>(&self, cx: &Context<'_, 'a>) -> Result<Value<'a>>
    where
        'p: 'a,
    {
        let arg = |index: usize| self.args[index].eval(cx);
        Ok(match &self.op {
            Op::Const(value) => *value,
            Op::Slot(slot) => cx.frame[*slot],
            Op::Member(name) => member(arg(0)?, name, cx.arena)?,
            Op::Index => index(arg(0)?, arg(1)?, cx.arena)?,
            Op::Array => row::array(self.eval_args(cx)?, cx.arena)?,
            Op::Object(labels) => row::object(labels, self.eval_args(cx)?, cx.arena)?,
            Op::Row(whole) => whole.build(self.eval_args(cx)?, cx.arena)?,
            Op::Not => Value::Bool(!arg(0)?.is_true()),
            Op::And => Value::Bool(!self.any_arg_is(false, cx)?),
            Op::Or => Value::Bool(self.any_arg_is(true, cx)?),
            Op::Compare(how) => Value::Bool(self.compare(*how, [arg(0)?, arg(1)?], cx)?),
            Op::Among(list) => {
                let value = arg(0)?;
                if list.is_mismatch(value) {
                    self.add_mismatch(value.kind(), cx);
                }
                Value::Bool(list.contains(value))
            }
            Op::In { by_instant } => {
                Value::Bool(self.has_element((1, arg(1)?), arg(0)?, *by_instant, cx)?)
            }
            Op::Contains { finder, by_instant } => Value::Bool(match (arg(0)?, arg(1)?, finder) {
                (Value::Text(text), _, Some(finder)) => finder.find(text).is_some(),
                (Value::Text(text), Value::Text(part), _) => memmem::find(text, part).is_some(),
                (whole @ (Value::Text(_) | Value::Number(_)), part, _) => {
                    self.check_mismatch(whole, part, cx);
                    false
                }
                (whole, part, _) => self.has_element((0, whole), part, *by_instant, cx)?,
            }),
            Op::StartsWith => Value::Bool(match (arg(0)?, arg(1)?) {
                (Value::Text(text), Value::Text(prefix)) => text.starts_with(prefix),
                (whole, prefix) => {
                    self.check_mismatch(whole, prefix, cx);
                    false
                }
            }),
            Op::Arithmetic(how) => match [arg(0)?, arg(1)?] {
                [Value::Number(a), Value::Number(b)] => arithmetic::apply(*how, a, b)?,
                [Value::Null, _] | [_, Value::Null] => Value::Null,
                values => {
                    let index = usize::from(values[0].kind() == Kind::Number);
                    let error = not_a_number(values[index], "arithmetic");
                    return Err(error.at(self.args[index].span));
                }
            },
            Op::Call(function) => {
                function.apply(arg(0)?, cx.arena).map_err(|error| error.at(self.args[0].span))?
            }
            Op::Require(kind, user) => match arg(0)? {
                value if [Kind::Null, *kind].contains(&value.kind()) => value,
                value => {
                    let expectation = format!("{user} needs {}", kind.name());
                    return Err(TypeError::new(value, expectation, Remedy::Use(*kind)).into());
                }
            },
            Op::IsOtherId => match is_other_id(arg(0)?.bytes(), arg(1)?) {
                true => Value::Bool(true),
                false => Value::Null,
            },
            Op::NoNumber => match arg(0)? {
                value @ Value::Number(_) => {
                    let remedy = Remedy::Custom("convert it with `text({})`");
                    let expectation = "`id` is Text and never equals a number";
                    return Err(TypeError::new(value, expectation, remedy).into());
                }
                other => other,
            },
        })
    }

    fn eval_args<'a>(&self, cx: &Context<'_, 'a>) -> Result<&'a [Value<'a>]>
    where
        'p: 'a,
    {
        let values = cx.arena.nulls(self.args.len());
        for (value, arg) in values.iter_mut().zip(&self.args) {
            *value = arg.eval(cx)?;
        }
        Ok(values)
    }
}

/// Whether a payload's own `id`, as `text()` gives it, differs from the record key.
pub(crate) fn is_other_id(record_key: &[u8], payload_id: Value<'_>) -> bool {
    match payload_id {
        Value::Null => false,
        Value::Text(id) => id != record_key,
        _ => {
            let mut json = Vec::new();
            payload_id.write(&mut json);
            json != record_key
        }
    }
}

pub(crate) fn id_is_text() -> Error {
    Error::type_mismatch("`id` is Text and never equals a number; put the number in `text()`")
}

fn member<'a>(of: Value<'a>, escaped_name: &[u8], arena: &'a Arena<'_>) -> Result<Value<'a>> {
    let Value::Object(object) = of else { return Ok(Value::Null) };
    Value::read(json::member(object, escaped_name).unwrap_or_default(), arena)
}

fn index<'a>(of: Value<'a>, at: Value<'_>, arena: &'a Arena<'_>) -> Result<Value<'a>> {
    let raw = match (of, at) {
        (Value::Array(array), Value::Number(number)) => {
            let from_start = exact_integer(number).and_then(|at| match usize::try_from(at) {
                Ok(at) => Some(at),
                Err(_) => json::elements(array).count().checked_add_signed(at as isize),
            });
            from_start.and_then(|at| json::elements(array).nth(at))
        }
        (Value::Object(object), Value::Text(name)) => {
            let named = |member: &(&[u8], _)| json::name(member.0).as_bytes() == name;
            json::members(object).find(named).map(|(_, raw)| raw)
        }
        _ => None,
    };
    Value::read(raw.unwrap_or_default(), arena)
}
