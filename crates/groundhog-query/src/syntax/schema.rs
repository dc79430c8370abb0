//! Schema declarations.

use groundhog_canon::CanonicalJson;

use super::ast::{Expr, ExprKind, Name};
use super::cursor::{Parser, reject_duplicate_names};
use crate::error::Result;
use crate::plan::is_built_in;
use crate::suggest::{quoted, suggest_choices};
use crate::value::Value;
use crate::value::json;
use crate::value::object::Writer;
use crate::{Error, Field, Schema, Type};

const MAX_FIELDS: usize = 1000;

impl Parser<'_> {
    pub(super) fn schema(&mut self) -> Result<Schema> {
        let name = self.dashed_name("a collection")?;
        let fields = self.list(["{", "}"], Self::field)?;
        reject_duplicate_names(fields.iter().map(|(name, _)| name))?;
        if fields.len() > MAX_FIELDS {
            let message = format!("a schema has at most {MAX_FIELDS} fields");
            return Err(Error::limit(message).at(name.span));
        }
        let fields = fields.into_iter().map(|(_, field)| field).collect();
        Ok(Schema { name: name.text.into(), fields })
    }

    fn field(&mut self) -> Result<(Name, Field)> {
        let name = self.name("a field name")?;
        self.expect(":")?;
        let mut field = Field::new(&name.text, self.type_name()?);
        field.optional = self.eat("?")?;
        field.indexed = self.eat("indexed")?;
        if self.eat("=")? {
            field.default = Some(self.default(&field)?);
            field.indexed |= self.eat("indexed")?;
        }
        let problem = match &*name.text {
            "id" if field.ty != Type::Text || field.optional || field.default.is_some() => {
                "`id` is the row's key, and always plain `Text`".into()
            }
            other if other != "id" && is_built_in(other) => {
                format!("every row has {} already; pick another name", quoted(other))
            }
            _ => return Ok((name, field)),
        };
        Err(Error::syntax(name.span, problem))
    }

    fn type_name(&mut self) -> Result<Type> {
        let name = self.name("a type")?;
        Type::ALL.into_iter().find(|ty| ty.name() == &*name.text).ok_or_else(|| {
            let hint = suggest_choices(&name.text, &Type::ALL.map(Type::name), "the types are");
            Error::syntax(name.span, format!("unknown type {}; {hint}", quoted(&name.text)))
        })
    }

    fn default(&mut self, field: &Field) -> Result<CanonicalJson> {
        let (value, mut out) = (self.expression()?, Vec::new());
        write_literal(&value, &mut out)?;
        let default = CanonicalJson::parse(&out)
            .map_err(|_| Error::syntax(value.span, "this default is nested too deep"))?;
        match field.find_violation(Some(default.as_bytes())) {
            Some(problem) => Err(Error::invalid(problem).at(value.span)),
            None => Ok(default),
        }
    }
}

fn write_literal(literal: &Expr, out: &mut Vec<u8>) -> Result<()> {
    match &literal.kind {
        ExprKind::Null => Value::Null.write(out),
        ExprKind::Bool(truth) => Value::Bool(*truth).write(out),
        ExprKind::Number(number) => Value::Number(*number).write(out),
        ExprKind::Text(text) => Value::Text(text.as_bytes()).write(out),
        ExprKind::Array(elements) => {
            out.push(b'[');
            for (index, element) in elements.iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                write_literal(element, out)?;
            }
            out.push(b']');
        }
        ExprKind::Object(members) => {
            let mut writer = Writer::new(out);
            for (name, value) in members {
                write_literal(value, writer.name(&json::escape_name(&name.text)))?;
            }
            writer.finish();
        }
        _ => return Err(Error::syntax(literal.span, "a default must be a JSON literal")),
    }
    Ok(())
}
