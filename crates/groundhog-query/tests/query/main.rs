//! The language, tested through its public interface.

#![allow(clippy::unwrap_used)]

mod differential;
mod golden;
mod limits;
mod read_set;
mod reading;
mod schemas;
mod transcript;

use groundhog_query::{Answer, Error, MemoryTenant, Options, Query, Schemas};

/// A tenant with `count` rows in `rows`: `{"n": 0, "k": 0}` and so on, where `k` is `n % 10`.
fn numbered(count: usize) -> MemoryTenant {
    let mut tenant = MemoryTenant::default();
    for n in 0..count {
        let payload = format!(r#"{{"k":{},"n":{n}}}"#, n % 10).parse().unwrap();
        tenant.append("rows", &format!("{n:06}"), "upserted", payload);
    }
    tenant
}

fn ask(tenant: &MemoryTenant, text: &str, options: &Options) -> Result<Answer, Error> {
    Ok(Query::parse(text)?.run(tenant, &Schemas::default(), options)?.answer)
}
