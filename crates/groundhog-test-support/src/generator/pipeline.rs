//! Stages, and whole reads and writes.

use serde_json::json;

use super::{Case, Generator, Sort, Term, sql_literal};

/// A pipeline so far. Its SQL has a column for each field, and for each key of its order.
struct Pipeline {
    query: String,
    sql: String,
    fields: Vec<Term>,
    sorted: Vec<String>,
    identity: Vec<String>,
    /// The column that holds the array `l`, while that can be named.
    list: Option<String>,
}

impl Pipeline {
    fn order(&self) -> String {
        let keys = [&self.sorted[..], &self.identity[..], &["null".into()]].concat();
        format!("order by {}", keys.join(", "))
    }

    fn then(&mut self, stage: String, sql: String) {
        self.query += &format!(" |> {stage}");
        self.sql = sql;
    }
}

impl Generator {
    /// A collection's rows, with `prefix` before each field's name in the query.
    fn source(&mut self, collection: &str, prefix: &str) -> Pipeline {
        let (id, list) = (self.name(), self.name());
        let mut columns = format!("id as {id}, doc ->> '$.l' as {list}");
        let mut fields =
            vec![Term { query: format!("{prefix}id"), sql: id.clone(), sort: Sort::Text }];
        for (path, sort) in [
            ("n", Sort::Int),
            ("f", Sort::Float),
            ("s", Sort::Text),
            ("t", Sort::Bool),
            ("r", Sort::Text),
            ("o.s", Sort::Text),
            ("o.z.n", Sort::Int),
            ("l[1]", Sort::Int),
        ] {
            let column = self.name();
            columns += &format!(", doc ->> '$.{path}' as {column}");
            fields.push(Term { query: format!("{prefix}{path}"), sql: column, sort });
        }
        let (query, sql) = (collection.into(), format!("select {columns} from {collection}"));
        Pipeline { query, sql, fields, sorted: Vec::new(), identity: vec![id], list: Some(list) }
    }

    /// Names some terms: gives them as members, as SQL columns, and as the fields that they become.
    fn named(&mut self, terms: Vec<Term>) -> (Vec<String>, Vec<String>, Vec<Term>) {
        let name = |term: Term| {
            let name = self.name();
            let field = Term { query: name.clone(), sql: name.clone(), sort: term.sort };
            (format!("{name}: {}", term.query), format!("{} as {name}", term.sql), field)
        };
        terms.into_iter().map(name).collect()
    }

    /// A stage that `update` and `delete` may follow.
    fn narrow(&mut self, so_far: &mut Pipeline) {
        let (from, order, count) = (so_far.sql.clone(), so_far.order(), self.rng.usize(..25));
        match self.rng.usize(..7) {
            0 => so_far.then(
                format!("take {count}"),
                format!("select * from ({from}) {order} limit {count}"),
            ),
            1 => so_far.then(
                format!("skip {count}"),
                format!("select * from ({from}) {order} limit -1 offset {count}"),
            ),
            2 | 3 => {
                let keys: Vec<_> = (0..self.rng.usize(1..3))
                    .map(|_| (self.pick(&so_far.fields), self.pick(&["asc", "desc"])))
                    .collect();
                so_far.sorted =
                    keys.iter().map(|(key, way)| format!("{} {way}", key.sql)).collect();
                let keys: Vec<_> =
                    keys.iter().map(|(key, way)| format!("{} {way}", key.query)).collect();
                so_far.then(format!("sort {}", keys.join(", ")), from);
            }
            _ => {
                let depth = self.rng.usize(..3);
                let condition = self.condition(&so_far.fields, depth);
                so_far.then(
                    format!("filter {}", condition.query),
                    format!("select * from ({from}) where {}", condition.sql),
                );
            }
        }
    }

    fn select(&mut self, so_far: &mut Pipeline) {
        let terms = (0..self.rng.usize(1..4)).map(|_| self.any_term(&so_far.fields)).collect();
        let (members, columns, fields) = self.named(terms);
        let sql = format!("select *, {} from ({})", columns.join(", "), so_far.sql);
        so_far.then(format!("select {{ {} }}", members.join(", ")), sql);
        (so_far.fields, so_far.list) = (fields, None);
    }

    fn distinct(&mut self, so_far: &mut Pipeline) {
        self.select(so_far);
        let (rank, order) = (self.name(), so_far.order());
        let alike: Vec<_> = so_far.fields.iter().map(|field| &field.sql[..]).collect();
        let ranked =
            format!("row_number() over (partition by {} {order}) as {rank}", alike.join(", "));
        let sql =
            format!("select * from (select *, {ranked} from ({})) where {rank} = 1", so_far.sql);
        so_far.then("distinct".into(), sql);
    }

    fn aggregate(&mut self, fields: &[Term]) -> Term {
        let number = self.pick(&[Sort::Int, Sort::Float]);
        let (number, any) = (self.term(fields, number, 1), self.any_term(fields));
        let (name, sql, of, sort) = self.pick(&[
            ("count", "count(", &any, Sort::Int),
            ("count_distinct", "count(distinct ", &any, Sort::Int),
            ("min", "min(", &any, any.sort),
            ("max", "max(", &any, any.sort),
            ("sum", "sum(", &number, number.sort),
        ]);
        if (name, of.sort) == ("count", Sort::Bool) {
            let sql = format!("count(nullif({}, 0))", of.sql);
            return Term { query: format!("count_if({})", of.query), sql, sort };
        }
        Term { query: format!("{name}({})", of.query), sql: format!("{sql}{})", of.sql), sort }
    }

    fn group(&mut self, so_far: &mut Pipeline, is_last: bool) {
        let keys = (0..self.rng.usize(..3)).map(|_| self.any_term(&so_far.fields)).collect();
        let mut folds =
            vec![Term { query: "count()".into(), sql: "count(*)".into(), sort: Sort::Int }];
        folds.extend((0..self.rng.usize(..3)).map(|_| self.aggregate(&so_far.fields)));
        // An average is no eighth, so SQLite might round a sum of averages differently.
        if is_last {
            let of = self.term(&so_far.fields, Sort::Float, 1);
            folds.push(Term {
                query: format!("avg({})", of.query),
                sql: format!("avg({})", of.sql),
                ..of
            });
        }
        let ((keys, key_columns, key_fields), (folds, fold_columns, fold_fields)) =
            (self.named(keys), self.named(folds));
        so_far.identity = key_fields.iter().map(|key| key.sql.clone()).collect();
        let by = if keys.is_empty() {
            String::new()
        } else {
            format!("group by {}", so_far.identity.join(", "))
        };
        let sql = format!(
            "select {} from ({}) {by}",
            [key_columns, fold_columns].concat().join(", "),
            so_far.sql
        );
        so_far.then(format!("group {} {{ {} }}", keys.join(", "), folds.join(", ")), sql);
        (so_far.fields, so_far.sorted, so_far.list) =
            ([key_fields, fold_fields].concat(), Vec::new(), None);
    }

    fn join(&mut self, so_far: &mut Pipeline) {
        let (collection, alias, left) = (self.collection(), self.name(), self.pick(&["", "left "]));
        let joined = self.source(collection, &format!("{alias}."));
        let inner =
            if self.rng.bool() { joined.fields[0].clone() } else { self.pick(&joined.fields) };
        let outer = self.term(&so_far.fields, inner.sort, 0);
        let stage =
            format!("{left}join {collection} as {alias} on {} == {}", outer.query, inner.query);
        let sql = format!(
            "select * from ({}) {left}join ({}) on {} = {}",
            so_far.sql, joined.sql, outer.sql, inner.sql
        );
        so_far.then(stage, sql);
        so_far.fields.extend(joined.fields);
        so_far.identity.extend(joined.identity);
    }

    fn unnest(&mut self, so_far: &mut Pipeline) {
        let Some(list) = so_far.list.take() else { return };
        let (element, index) = (self.name(), self.name());
        let sql = format!(
            "select t.*, e.value as {element}, e.key as {index} from ({}) t, json_each(t.{list}) e",
            so_far.sql
        );
        so_far.then(format!("unnest l as {element}"), sql);
        so_far.fields.push(Term { query: element.clone(), sql: element, sort: Sort::Int });
        so_far.identity.push(index);
    }

    /// A read. Its SQL gives the same columns, by name, and the same rows in the same order.
    pub fn read(&mut self) -> Case {
        let collection = self.collection();
        let (mut so_far, mut may_join) = (self.source(collection, ""), true);
        for _ in 0..self.rng.usize(..5) {
            match self.rng.usize(..12) {
                0 => self.select(&mut so_far),
                1 => self.distinct(&mut so_far),
                2 => self.group(&mut so_far, false),
                3 => self.unnest(&mut so_far),
                4 | 5 if std::mem::take(&mut may_join) => self.join(&mut so_far),
                _ => self.narrow(&mut so_far),
            }
        }
        if self.rng.usize(..4) == 0 {
            self.group(&mut so_far, true)
        } else {
            self.select(&mut so_far)
        }
        let columns: Vec<_> = so_far.fields.iter().map(|field| &field.sql[..]).collect();
        let sql = format!("select {} from ({}) {}", columns.join(", "), so_far.sql, so_far.order());
        Case { query: so_far.query, sql }
    }

    /// An `update` or `delete`, or an `atomic` block of several.
    pub fn change(&mut self) -> Case {
        let (queries, sql): (Vec<_>, Vec<_>) =
            (0..self.rng.usize(1..4)).map(|_| self.write()).unzip();
        let query = if queries.len() == 1 && !queries[0].contains(';') {
            queries.concat()
        } else {
            format!("atomic {{\n{}\n}}", queries.join("\n"))
        };
        Case { query, sql: sql.join(";\n") }
    }

    fn write(&mut self) -> (String, String) {
        let (collection, roll) = (self.collection(), self.rng.usize(..5));
        if roll == 0 {
            let (id, mut payload) = (self.id(), self.payload());
            payload["id"] = json!(id);
            let query = format!(
                "{collection} |> filter id == \"{id}\" |> delete; {collection} |> insert {payload}"
            );
            return (
                query,
                format!(
                    "replace into {collection} values ('{id}', {})",
                    sql_literal(&json!(payload.to_string()))
                ),
            );
        }
        let mut so_far = self.source(collection, "");
        (0..self.rng.usize(1..3)).for_each(|_| self.narrow(&mut so_far));
        let (id, order) = (so_far.identity[0].clone(), so_far.order());
        if roll == 1 {
            let sql = format!(
                "delete from {collection} where id in (select {id} from ({}) {order} limit 3)",
                so_far.sql
            );
            return (format!("{} |> take 3 |> delete", so_far.query), sql);
        }
        let value = self.term(&so_far.fields, Sort::Int, 1);
        let sql = format!(
            "update {collection} set doc = json_set(doc, '$.n', {} % 9) from ({}) where id = {id}",
            value.sql, so_far.sql
        );
        (format!("{} |> update {{ n: {} % 9 }}", so_far.query, value.query), sql)
    }
}
