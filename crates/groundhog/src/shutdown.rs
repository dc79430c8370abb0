//! Closes a log and its views.

use groundhog_views::Views;

use crate::error::CliError;
use crate::output::print_message;

/// The views can be rebuilt, so a failure to save them is not the command's.
pub(crate) fn close(views: &Views) -> Result<(), CliError> {
    if let Err(error) = views.checkpoint() {
        print_message(format_args!("warning: {error}"));
    }
    Ok(views.log().close()?)
}
