//! Checks that a log's files keep one owner.
//!
//! They are for their owner alone, so a file that root adds to a service's log is closed to the
//! service.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::process::geteuid;

use crate::error::CliError;
use crate::output::print_message;

const ROOT: u32 = 0;

/// Call this before creating files in `log_dir`. A new log in another user's directory gets only
/// a warning, since that is also how a container runs in a mounted one.
pub(crate) fn check(log_dir: &Path) -> Result<(), CliError> {
    let log = log_dir.display();
    if let Some(user) = find_other_owner(log_dir) {
        return Err(CliError::operational(format!(
            "{log} belongs to user {user}, who could not use the files that this would add"
        ))
        .hint(format!("run it as that user, with `sudo -u '#{user}'`")));
    }
    let path = Path::new(".").join(log_dir);
    if let Some(user) = path.ancestors().find(|dir| dir.exists()).and_then(find_other_owner) {
        print_message(format_args!(
            "warning: {log} will be closed to user {user}, in whose directory it is; \
             `chown -R` hands it over"
        ));
    }
    Ok(())
}

/// The owner of `dir`, if it would be unable to use a file that this process makes there.
pub(crate) fn find_other_owner(dir: &Path) -> Option<u32> {
    let owner = dir.metadata().ok()?.uid();
    if owner == ROOT || owner == geteuid().as_raw() {
        return None;
    }
    // Some file systems give every file to one user, whoever makes it.
    let made = tempfile::tempfile_in(dir).and_then(|file| file.metadata()).ok()?;
    (made.uid() != owner).then_some(owner)
}
