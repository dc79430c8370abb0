//! Naming a past state of a tenant.

use std::fmt;
use std::str::FromStr;

use groundhog_canon::{TIME_EXAMPLES, UtcTime};
use groundhog_domain::store::{Position, Timestamp};

use crate::tenant_cache::TenantSnapshot;
use crate::{Error, Result};

/// A point in a tenant's past. It parses from `NAME`, `@LSN` or `@TIME`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AsOf {
    /// One of the tenant's snapshots.
    Snapshot(String),
    /// Just after the event at this position.
    Position(u64),
    /// After every event that was observed up to and including this time.
    Time(Timestamp),
}

impl FromStr for AsOf {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some(point) = text.strip_prefix('@') else { return Ok(Self::Snapshot(text.into())) };
        let position = point.parse().ok().filter(|_| !point.starts_with('+')).map(Self::Position);
        let time = UtcTime::parse(point).map(|time| Timestamp::from_millis(time.floor_millis()));
        position.or(time.map(Self::Time)).ok_or_else(|| {
            Error::InvalidPin(format!(
                "the pin {text:?} is neither a position, such as @42, nor a time, such as \
                 {TIME_EXAMPLES} after the @; in a URL, send a + as %2B"
            ))
        })
    }
}

impl fmt::Display for AsOf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Snapshot(name) => f.write_str(name),
            Self::Position(lsn) => write!(f, "@{lsn}"),
            Self::Time(time) => write!(f, "@{time}"),
        }
    }
}

impl AsOf {
    /// Its position, which is within the life of the tenant so far.
    pub(crate) fn resolve(&self, now: &TenantSnapshot) -> Result<Position> {
        let TenantSnapshot { log, tenant, through: head, .. } = now;
        let (name, start) = (&tenant.origin.name, tenant.origin.start);
        let position = match self {
            Self::Snapshot(snapshot) => {
                tenant.snapshot(log, snapshot, *head)?.ok_or_else(|| {
                    let mut message = format!("tenant '{name}' has no snapshot named {snapshot:?}");
                    if format!("@{snapshot}").parse::<Self>().is_ok() {
                        message += &format!("; did you mean @{snapshot}?");
                    }
                    Error::InvalidPin(message)
                })?
            }
            Self::Position(lsn) => Position(*lsn),
            Self::Time(time) => log.position_before(Timestamp::from_millis(time.millis() + 1))?,
        };
        if position < start {
            let message =
                format!("the pin {self} is from before tenant '{name}' began, at @{start}");
            return Err(Error::InvalidPin(message));
        }
        if position > *head {
            return Err(Error::InvalidPin(format!(
                "the pin {self} is past the end of the log, at @{head}"
            )));
        }
        Ok(position)
    }
}
