//! Logs in a real object store.

use std::path::Path;

use anyhow::Result;
use groundhog_bench::fixtures;
use groundhog_bench::minio::Minio;
use groundhog_bench::workspace::{self, TEMP_DIR};
use xshell::{Shell, cmd};

use super::tools::Tools;

/// With the variable set, the harnesses of the usual suites put each log in the bucket.
pub(super) fn check(sh: &Shell, tools: &mut Tools) -> Result<()> {
    tools.debian(&["curl"])?;
    tools.conda(&["minio-server"])?;
    tools.python()?;
    sh.set_var("GROUNDHOG_WEBHOOKS", fixtures::webhooks()?);
    sh.set_var("GROUNDHOG_BIN", workspace::build_groundhog()?);
    let minio = Minio::start(sh, Path::new(TEMP_DIR))?;
    sh.set_var("GROUNDHOG_TEST_MINIO", minio.address.to_string());
    sh.set_var("NO_PROXY", minio.address.ip().to_string());
    // The whole workspace, so that the binaries are those that the step `test` has built.
    let rust =
        cmd!(sh, "cargo test --workspace --locked --no-fail-fast --test http --test views").run();
    sh.change_dir("tests");
    cmd!(sh, "pytest --durations=5 bucket test_client.py test_queries.py test_webhooks.py")
        .run()?;
    Ok(rust?)
}
