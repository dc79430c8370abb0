//! Expressions.

use super::{Generator, Sort, Term, sql_literal};

impl Generator {
    fn literal(&mut self, sort: Sort) -> Term {
        let value = self.value(sort);
        Term { query: value.to_string(), sql: sql_literal(&value), sort }
    }

    pub(super) fn term(&mut self, fields: &[Term], sort: Sort, depth: usize) -> Term {
        if sort == Sort::Bool && depth > 0 {
            return self.condition(fields, depth - 1);
        }
        let fitting: Vec<_> = fields.iter().filter(|field| field.sort == sort).cloned().collect();
        let roll = self.rng.usize(..if depth == 0 { 6 } else { 9 });
        if roll < 6 {
            if !fitting.is_empty() {
                return self.pick(&fitting);
            }
            // A bare literal would be an error as a key, or beside another literal.
            let literal = self.literal(sort);
            return Term { query: format!("[{}][0]", literal.query), ..literal };
        }
        let mut part = |sort| self.term(fields, sort, depth - 1);
        let (query, sql) = match (sort, roll) {
            (Sort::Text, 6) => {
                let a = part(Sort::Int);
                (format!("text({})", a.query), format!("cast({} as text)", a.sql))
            }
            (Sort::Text, _) => {
                let a = part(Sort::Text);
                (format!("lower({})", a.query), format!("lower({})", a.sql))
            }
            (Sort::Int, 6) => {
                let a = part(Sort::Text);
                (format!("len({})", a.query), format!("length({})", a.sql))
            }
            (Sort::Int, 7) => {
                let a = part(Sort::Int);
                (format!("({} % 3)", a.query), format!("({} % 3)", a.sql))
            }
            (Sort::Float, 6) => {
                let a = part(Sort::Int);
                (format!("({} / 4)", a.query), format!("({} / 4.0)", a.sql))
            }
            _ => {
                let (a, b, sign) = (part(sort), part(Sort::Int), self.pick(&["+", "-", "*"]));
                (
                    format!("({} {sign} {})", a.query, b.query),
                    format!("({} {sign} {})", a.sql, b.sql),
                )
            }
        };
        Term { query, sql, sort }
    }

    /// SQL's logic has three values, so each condition is made to give only 0 or 1.
    pub(super) fn condition(&mut self, fields: &[Term], depth: usize) -> Term {
        let sort = self.pick(&[Sort::Int, Sort::Float, Sort::Text, Sort::Text, Sort::Bool]);
        let a = self.term(fields, sort, depth.min(1));
        let b = match self.rng.usize(..8) {
            0 => Term { query: "null".into(), sql: "null".into(), sort },
            1 | 2 => self.term(fields, sort, 0),
            _ => self.literal(sort),
        };
        let (a, b) = if self.rng.usize(..5) == 0 { (b, a) } else { (a, b) };
        let (query, sql) = match self.rng.usize(..if depth == 0 { 7 } else { 12 }) {
            0 => (format!("{} == {}", a.query, b.query), format!("{} is {}", a.sql, b.sql)),
            1 => (format!("{} != {}", a.query, b.query), format!("{} is not {}", a.sql, b.sql)),
            2 => {
                let c = self.literal(sort);
                let sql = format!("{0} is {1} or {0} is {2}", a.sql, b.sql, c.sql);
                (format!("{} in [{}, {}]", a.query, b.query, c.query), sql)
            }
            3 | 4 if sort == Sort::Text => {
                let (word, found) = self.pick(&[("contains", "> 0"), ("starts_with", "= 1")]);
                let sql = format!("coalesce(instr({}, {}) {found}, 0)", a.sql, b.sql);
                (format!("{} {word} {}", a.query, b.query), sql)
            }
            3..=6 => {
                let sign = self.pick(&["<", "<=", ">", ">="]);
                (
                    format!("{} {sign} {}", a.query, b.query),
                    format!("coalesce({} {sign} {}, 0)", a.sql, b.sql),
                )
            }
            7 => {
                let a = self.condition(fields, depth - 1);
                (format!("not {}", a.query), format!("not {}", a.sql))
            }
            _ => {
                let (a, b) = (self.condition(fields, depth - 1), self.condition(fields, depth - 1));
                let word = self.pick(&["and", "and", "or"]);
                (format!("{} {word} {}", a.query, b.query), format!("{} {word} {}", a.sql, b.sql))
            }
        };
        Term { query: format!("({query})"), sql: format!("({sql})"), sort: Sort::Bool }
    }

    pub(super) fn any_term(&mut self, fields: &[Term]) -> Term {
        let (sort, depth) = (self.pick(fields).sort, self.rng.usize(..2));
        self.term(fields, sort, depth)
    }
}
