//! The Studio's page.

use anyhow::Result;
use groundhog_bench::{fixtures, workspace};
use xshell::{Shell, cmd};

use super::tools::Tools;

pub(super) fn check(sh: &Shell, tools: &mut Tools) -> Result<()> {
    sh.change_dir("crates/groundhog-studio");
    tools.debian(&["chromium", "curl", "fonts-dejavu-core"])?;
    tools.node()?;
    cmd!(sh, "npm run lint").run()?;
    cmd!(sh, "npm run fresh").run()?;
    sh.set_var("GROUNDHOG_WEBHOOKS", fixtures::webhooks()?);
    sh.set_var("GROUNDHOG_BIN", workspace::build_groundhog()?);
    // A browser can stall on a busy machine. A test that needs its second try is listed as flaky.
    Ok(cmd!(sh, "npm test -- --retries=1").run()?)
}
