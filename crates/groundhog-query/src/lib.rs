//! Groundhog's query language: pipelines over rows of JSON.
//!
//! ```
//! use groundhog_query::{MemoryTenant, Options, Query, Schemas};
//!
//! let (mut tenant, schemas) = (MemoryTenant::default(), Schemas::default());
//! let mut options = Options::default();
//! options.params.insert("age".into(), "18".parse()?);
//!
//! let insert = Query::parse(r#"users |> insert [{ name: "Ada", age: 36 }, { name: "Bo", age: 9 }]"#)?;
//! let outcome = insert.run(&tenant, &schemas, &options)?;
//! tenant.commit(outcome.writes);
//!
//! let adults = Query::parse("users |> filter age >= $age |> select { name }")?;
//! assert_eq!(adults.run(&tenant, &schemas, &options)?.answer.rows, [r#"{"name":"Ada"}"#]);
//!
//! let error = Query::parse("users |> fitler age > 1").unwrap_err();
//! assert_eq!(error.to_string(), "line 1, column 10: unknown stage `fitler`; did you mean `filter`?");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - An answer depends on the rows alone: not on the order in which a [`Tenant`] gives them, on
//!   its indexes, or on the number of threads. That includes the last digit of a sum, and whether
//!   a value of the wrong type fails the query.
//! - Running a query changes nothing. It returns its [`Write`]s for the caller to commit, and the
//!   [`ReadSet`] that they depend on.
//! - No text makes it panic or overflow a 2 MiB stack. Past its [`Limits`] a query fails; no answer
//!   is ever cut short.
//! - A scan reads only the fields that the query names, straight from the stored bytes.
//!
//! The crate knows nothing of the log, of files or of HTTP. It reads rows through [`Tenant`].

mod budget;
mod error;
mod eval;
mod exec;
mod memory;
mod options;
mod plan;
mod query;
mod result;
mod schema;
mod script;
mod suggest;
mod syntax;
mod tenant;
mod type_error;
mod value;

pub use error::{Error, ErrorKind, SourceLocation};
pub use exec::{ReadSet, ReadValidator};
pub use groundhog_canon::{CanonicalJson, Digest};
pub use memory::MemoryTenant;
pub use options::{Cancel, Limits, Options, Params};
pub use query::Query;
pub use result::{Answer, AnswerKind, Column, Outcome, PlanSummary, Write};
pub use schema::{Field, Schema, Schemas, Type};
pub use script::{Command, Statement, TenantOp, parse_script};
pub use syntax::MAX_TEXT_BYTES;
pub use tenant::{
    Access, Envelope, EventField, EventFilter, LimitHint, Request, Row, Scan, Target, Tenant, Visit,
};
