//! Erasing through the views, whose files hold values from payloads and so must go too.

use std::path::Path;

use groundhog_domain::store::{Position, Reader};
use groundhog_domain::{EraseReport, EraseRequest, Erasure, Log};

use crate::state::{StateDisk, erasure_watermark};
use crate::views::Shared;
use crate::{Result, Views};

impl Views {
    /// Does what [`Log::erase`] does, and deletes the views' files too, since an index holds values
    /// from payloads. They are rebuilt as they are read.
    ///
    /// An erasure that comes another way is noticed by the next read, or when the views are opened.
    pub fn erase(&self, request: EraseRequest) -> Result<EraseReport> {
        let erased = self.log().erase(request);
        // One that failed may have been logged all the same.
        let dropped = self.notice_erasures();
        let erased = erased?;
        dropped.map(|()| erased)
    }

    /// What [`erase`](Self::erase) would do now. It logs nothing.
    ///
    /// An erasure that failed near its end has left no event with a payload, but may have left old
    /// files. So before a writer says that there is nothing left to do, it finishes any such.
    pub fn preview_erasure(&self, request: EraseRequest) -> Result<EraseReport> {
        let preview = self.log().preview_erasure(request)?;
        if preview.erasure_event_id.is_some() && self.log().recovery().is_some() {
            self.log().finish_erasures()?;
            self.notice_erasures()?;
        }
        Ok(preview)
    }

    /// Deletes the state from before the last erasure now, and not only at the next read.
    pub fn notice_erasures(&self) -> Result<()> {
        self.0.notice_erasures()
    }
}

impl Shared {
    pub(crate) fn notice_erasures(&self) -> Result<()> {
        let log = self.log.reader().snapshot();
        // If the check fails, the state is dropped too, which is always safe.
        self.generation.write().take_if(|generation| {
            !generation.erasure_epoch.is_current(&log, false).unwrap_or(false)
        });
        advance_watermark(&self.dir, self.log.reader(), false)
    }
}

/// Deletes the state in `dir` that was made before the last erasure of `log`, as [`Views`] do by
/// themselves. Call it after applying an erasure to a log without opening its views.
pub fn drop_outdated(dir: &Path, log: &Log) -> Result<()> {
    let is_writer = log.failure().is_none() && log.staleness().is_none();
    advance_watermark(dir, log.reader(), is_writer)
}

fn advance_watermark(dir: &Path, log: &Reader, may_lower: bool) -> Result<()> {
    let erasure = Erasure::latest(&log.snapshot(), Position(0))?.unwrap_or_default();
    Ok(erasure_watermark::advance(&StateDisk::new(log), dir, erasure, may_lower)?)
}
