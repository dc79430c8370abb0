//! Resolves and checks expressions, and works out at once those that need no row.

use super::aggregate::AGGREGATES;
use super::binder::{Binder, Binding, Bound, TypeInfo};
use super::{DeferredWarning, Path};
use crate::error::{Result, Span};
use crate::eval::{Context, Expr, Function, Observations, Op, TimeUnit};
use crate::suggest::{quoted, suggest_choices};
use crate::syntax::ast::{self, Arithmetic, ExprKind, Name};
use crate::value::object::name_order;
use crate::value::{Kind, Value, exact_integer};
use crate::{Error, Type};

pub(super) fn constant(value: Value<'_>, span: Span) -> Bound<'_> {
    let ty = match value {
        Value::Null => None,
        Value::Bool(_) => Some(Type::Bool),
        Value::Number(number) if exact_integer(number).is_some() => Some(Type::Int),
        Value::Number(_) => Some(Type::Float),
        Value::Text(_) => Some(Type::Text),
        Value::Array(_) | Value::Object(_) => Some(Type::Json),
    };
    Bound { expr: Expr::new(Op::Const(value), Vec::new(), span), type_info: TypeInfo::of(ty) }
}

impl Bound<'_> {
    /// The kind that it has whenever it is not null, if that is known.
    pub(super) fn kind(&self) -> Option<Kind> {
        match self.expr.constant() {
            Some(value) => Some(value.kind()).filter(|kind| *kind != Kind::Null),
            None => self.type_info.ty?.kind(),
        }
    }
}

impl<'p> Binder<'p> {
    pub(super) fn expression(&mut self, ast: &'p ast::Expr) -> Result<Bound<'p>> {
        let mut bound = self.unwatched(ast).map_err(|error| error.at(ast.span))?;
        let is_path =
            matches!(ast.kind, ExprKind::Field(_) | ExprKind::Member(..) | ExprKind::Index(_));
        let path = bound.type_info.path.as_ref().filter(|path| !path.steps.is_empty());
        if let Some(path) = path.filter(|_| is_path && !bound.type_info.declared).cloned() {
            self.arena.hold(size_of_val(&path.steps[..]))?;
            let watch = self.watch(&mut bound.expr);
            self.deferred_warnings.push(DeferredWarning::Path { watch, path, span: ast.span });
        }
        Ok(bound)
    }

    pub(super) fn watch(&mut self, expr: &mut Expr<'p>) -> u32 {
        *expr.watch.get_or_insert_with(|| self.add_watch())
    }

    pub(super) fn add_watch(&mut self) -> u32 {
        self.watches += 1;
        self.watches - 1
    }

    /// An expression that has to be true or false.
    pub(super) fn condition(&mut self, ast: &'p ast::Expr) -> Result<Expr<'p>> {
        let mut bound = self.expression(ast)?;
        if let Some(kind) = bound.kind().filter(|kind| *kind != Kind::Bool) {
            let message = format!("expected a condition, found {}; compare it", kind.name());
            return Err(Error::type_mismatch(message).at(ast.span));
        }
        self.watch_operand_kind(&mut bound, Kind::Bool.bit(), "a condition")?;
        Ok(bound.expr)
    }

    fn unwatched(&mut self, ast: &'p ast::Expr) -> Result<Bound<'p>> {
        self.arena.spend(self.slots)?;
        self.arena.hold(size_of::<Expr<'_>>() + size_of::<DeferredWarning<'_>>())?;
        let span = ast.span;
        match &ast.kind {
            ExprKind::Null => Ok(constant(Value::Null, span)),
            ExprKind::Bool(truth) => Ok(constant(Value::Bool(*truth), span)),
            ExprKind::Number(number) => Ok(constant(Value::Number(*number), span)),
            ExprKind::Text(text) => Ok(constant(Value::Text(text.as_bytes()), span)),
            ExprKind::Param(name) => self.param(name, span),
            ExprKind::Field(name) => self.resolve(name, span),
            ExprKind::Member(of, name) => self.member_of(of, name, span),
            ExprKind::Index(sides) => self.index(sides, span),
            ExprKind::Array(elements) => self.array(elements, span),
            ExprKind::Object(members) => self.object(members, span),
            ExprKind::Call(name, args) => self.call(name, args, span),
            ExprKind::Not(_) => self.logic(Op::Not, ast),
            ExprKind::And(_) => self.logic(Op::And, ast),
            ExprKind::Or(_) => self.logic(Op::Or, ast),
            ExprKind::Negate(number) => self.negate(number, span),
            ExprKind::Binary(operator, sides) => self.binary(*operator, sides, span),
        }
    }

    /// Applies an operation: now, if its arguments are known, or else to each row.
    pub(super) fn apply(
        &self,
        op: Op<'p>,
        args: Vec<Expr<'p>>,
        ty: Option<Type>,
        span: Span,
    ) -> Result<Bound<'p>> {
        let expr = Expr::new(op, args, span);
        if expr.args.iter().any(|arg| arg.constant().is_none()) {
            return Ok(Bound { expr, type_info: TypeInfo::of(ty) });
        }
        let mut known = constant(
            expr.eval(&Context {
                frame: &[],
                arena: self.arena,
                observed: &Observations::default(),
            })?,
            span,
        );
        known.type_info.ty = ty.or(known.type_info.ty);
        Ok(known)
    }

    fn param(&self, name: &str, span: Span) -> Result<Bound<'p>> {
        let Some(json) = self.params.get(name) else {
            let given: Vec<_> = self.params.keys().map(String::as_str).collect();
            let hint = suggest_choices(name, &given, "the parameters given are");
            let name = quoted(&format!("${name}"));
            return Err(Error::invalid(format!("{name} has no value; {hint}")));
        };
        self.arena.spend(json.as_bytes().len())?;
        Ok(constant(Value::read(json.as_bytes(), self.arena)?, span))
    }

    fn member_of(&mut self, of: &'p ast::Expr, name: &'p str, span: Span) -> Result<Bound<'p>> {
        if let ExprKind::Field(alias) = &of.kind
            && let Some(Binding::Row(source)) = self.binding(alias)
        {
            return self.field(*source, name, span);
        }
        let (of, escaped_name) = (self.container(of)?, self.escape_name(name)?);
        let mut member = self.apply(Op::Member(escaped_name), vec![of.expr], None, span)?;
        member.type_info.path = of.type_info.path.map(|path| path.then(Some(escaped_name)));
        Ok(member)
    }

    fn index(&mut self, [of, at]: &'p [ast::Expr; 2], span: Span) -> Result<Bound<'p>> {
        let (of, at) = (self.container(of)?, self.expression(at)?);
        let step = match at.expr.constant() {
            Some(Value::Number(_)) => Some(None),
            Some(Value::Text(name)) => Some(Some(self.escape_name(&crate::value::text(name))?)),
            _ => None,
        };
        let mut element = self.apply(Op::Index, vec![of.expr, at.expr], None, span)?;
        element.type_info.path = of.type_info.path.zip(step).map(|(path, step)| path.then(step));
        Ok(element)
    }

    /// The start of a longer path, which is checked only as a whole.
    fn container(&mut self, ast: &'p ast::Expr) -> Result<Bound<'p>> {
        let bound = self.unwatched(ast).map_err(|error| error.at(ast.span))?;
        match bound.kind().filter(|kind| *kind < Kind::Array) {
            Some(kind) => {
                let message = format!("expected an object or an array, found {}", kind.name());
                Err(Error::type_mismatch(message).at(ast.span))
            }
            None => Ok(bound),
        }
    }

    fn array(&mut self, elements: &'p [ast::Expr], span: Span) -> Result<Bound<'p>> {
        let (mut args, mut has_time_elements) = (Vec::with_capacity(elements.len()), false);
        for element in elements {
            let element = self.expression(element)?;
            has_time_elements |= element.is_time();
            args.push(element.expr);
        }
        let mut array = self.apply(Op::Array, args, Some(Type::Json), span)?;
        array.type_info.has_time_elements = has_time_elements;
        Ok(array)
    }

    fn object(&mut self, members: &'p [(Name, ast::Expr)], span: Span) -> Result<Bound<'p>> {
        let mut bound = Vec::new();
        for (name, value) in members {
            bound.push((&*name.text, self.expression(value)?.expr));
        }
        self.canonical_object(bound, span)
    }

    pub(super) fn canonical_object(
        &self,
        members: Vec<(&str, Expr<'p>)>,
        span: Span,
    ) -> Result<Bound<'p>> {
        let labelled = members.into_iter().map(|(name, value)| Ok((self.label(name)?, value)));
        let mut members = labelled.collect::<Result<Vec<_>>>()?;
        members.sort_by(|a, b| name_order(a.0.escaped_name, b.0.escaped_name));
        let (labels, values) = members.into_iter().unzip();
        self.apply(Op::Object(labels), values, Some(Type::Json), span)
    }

    fn logic(&mut self, op: Op<'p>, ast: &'p ast::Expr) -> Result<Bound<'p>> {
        let args = ast.kind.children().map(|arg| self.condition(arg)).collect::<Result<_>>()?;
        let mut result = self.apply(op, args, Some(Type::Bool), ast.span)?;
        result.type_info.is_condition = true;
        Ok(result)
    }

    fn negate(&mut self, number: &'p ast::Expr, span: Span) -> Result<Bound<'p>> {
        let sides = [constant(Value::Number(0.0), span), self.expression(number)?];
        self.arithmetic(Arithmetic::Subtract, sides, span)
    }

    fn call(&mut self, name: &Name, args: &'p [ast::Expr], span: Span) -> Result<Bound<'p>> {
        let function = Function::NAMED.iter().find(|known| known.0 == &*name.text);
        let (function, arg) = match (function.map(|known| known.1), args) {
            (None, _) => return Err(unknown_function(name)),
            (Some(function), [arg]) => (function, arg),
            (Some(Function::Time(_)), [arg, unit]) => (self.time_in(unit)?, arg),
            (Some(_), _) => {
                return Err(Error::invalid(format!("`{}()` takes one value", name.text)));
            }
        };
        let arg = self.expression(arg)?;
        if let Some(kind) = arg.kind().filter(|kind| !function.accepts_kind(*kind)) {
            let message =
                format!("this is {}, but {}", kind.name(), function.describe_argument().0);
            return Err(Error::type_mismatch(message).at(arg.expr.span));
        }
        let mut result =
            self.apply(Op::Call(function), vec![arg.expr], Some(function.get_result_type()), span)?;
        result.type_info.is_day = function == Function::Day;
        Ok(result)
    }

    fn time_in(&mut self, unit: &'p ast::Expr) -> Result<Function> {
        match self.expression(unit)?.expr.constant() {
            Some(Value::Text(b"s")) => Ok(Function::Time(TimeUnit::Seconds)),
            Some(Value::Text(b"ms")) => Ok(Function::Time(TimeUnit::Milliseconds)),
            _ => Err(Error::invalid(r#"expected the unit "s" or "ms""#).at(unit.span)),
        }
    }
}

impl<'p> Path<'p> {
    pub(super) fn then(mut self, step: Option<&'p [u8]>) -> Self {
        self.steps.push(step);
        self
    }
}

fn unknown_function(name: &Name) -> Error {
    let shown = quoted(&format!("{}()", name.text));
    let message = if AGGREGATES.iter().any(|known| known.0 == &*name.text) {
        format!("{shown} is an aggregate, and stands alone in `group {{ name: … }}`")
    } else {
        let known = Function::NAMED.map(|known| known.0);
        format!(
            "unknown function {shown}; {}",
            suggest_choices(&name.text, &known, "the functions are")
        )
    };
    Error::invalid(message).at(name.span)
}
