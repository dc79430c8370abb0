//! Follows a log across server restarts.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{fs, io, process, thread};

use groundhog_canon::UtcTime;
use groundhog_domain::store::{Clock, SystemClock};
use rustix::event::{PollFd, PollFlags, poll};

use super::{Lines, Page, Selection, for_each_page, stream};
use crate::client::Client;
use crate::config::Config;
use crate::error::CliError;
use crate::output::print_message;

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// A file's time may lag the clock by this much, on the coarsest file systems.
const FILE_TIME_SLACK: Duration = Duration::from_secs(2);
/// How long files that look unchanged are believed.
const MAX_POLL_DELAY: Duration = Duration::from_secs(10);
/// A batch that was observed just before `--until` has this long to reach the disk.
const UNTIL_GRACE: Duration = Duration::from_secs(2);

struct Follower<'a> {
    config: &'a Config,
    /// Its `after` moves past each page that is printed.
    selection: Selection,
    lines: &'a mut Lines,
    has_read: bool,
    until: Option<UtcTime>,
}

/// Prints events until `lines` is done, or the selection's `until` has passed. An error before the
/// first response is returned. After it, transient errors are retried.
pub(crate) fn follow(
    config: &Config,
    selection: Selection,
    lines: &mut Lines,
) -> Result<(), CliError> {
    thread::spawn(exit_when_stdout_closes);
    let until = selection.until;
    let mut follower = Follower { config, selection, lines, has_read: false, until };
    let mut last_warning = None;
    while !has_passed(until) {
        let warning = match follower.poll_log() {
            Ok(()) => None,
            Err(error) if follower.has_read && error.is_transient() => Some(error.to_string()),
            Err(error) => return Err(error),
        };
        if follower.lines.is_done() {
            return Ok(());
        }
        if let Some(warning) = warning.as_ref().filter(|_| warning != last_warning) {
            print_message(format_args!("warning: trying again, because {warning}"));
        }
        last_warning = warning;
        thread::sleep(POLL_INTERVAL);
    }
    follower.catch_up()
}

fn has_passed(until: Option<UtcTime>) -> bool {
    let deadline_millis = |until: UtcTime| until.ceil_millis() + UNTIL_GRACE.as_millis() as i64;
    until.is_some_and(|until| SystemClock.now().millis() > deadline_millis(until))
}

impl Follower<'_> {
    fn poll_log(&mut self) -> Result<(), CliError> {
        let began = SystemTime::now();
        if let Some(client) = Client::connect_to_follow(self.config)? {
            let Self { selection, lines, has_read, until, .. } = self;
            let print = |page: Option<Page>| {
                *has_read = true;
                page.map_or(ControlFlow::Continue(()), |page| lines.print(page))?;
                // A quiet server still sends an empty page now and then.
                if has_passed(*until) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            // Only a page's error response reports whether the log is corrupt.
            let followed = stream(client, selection, print).map(drop);
            return followed.or_else(|error| self.catch_up().and(Err(error)));
        }
        self.catch_up()?;
        // Opening a log reads its whole tail, which is too much to do five times a second.
        while !self.lines.is_done()
            && !has_passed(self.until)
            && !may_have_changed(&self.config.location.log_dir(), began)
        {
            thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    fn catch_up(&mut self) -> Result<(), CliError> {
        for_each_page(self.config, self.selection.clone(), |page| {
            self.has_read = true;
            self.selection.advance_past(&page);
            Ok(self.lines.print(page))
        })
    }
}

/// Every writer writes to the log's files, and a server that starts writes to the lock.
fn may_have_changed(dir: &Path, since: SystemTime) -> bool {
    let is_new = |entry: io::Result<fs::DirEntry>| {
        let time = entry.and_then(|entry| entry.metadata()?.modified());
        time.map_or(true, |time| time + FILE_TIME_SLACK >= since)
    };
    since.elapsed().map_or(true, |waited| waited > MAX_POLL_DELAY)
        || fs::read_dir(dir).map_or(true, |mut entries| entries.any(is_new))
}

/// Without this, `read --follow | head -1` would last until the event after the first.
fn exit_when_stdout_closes() {
    let stdout = io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
    if rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    {
        process::exit(0);
    }
}
