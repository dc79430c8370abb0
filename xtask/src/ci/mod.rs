//! `cargo xtask ci`: every check that a change must pass.

mod bucket;
mod release;
mod studio;
mod tools;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use groundhog_bench::embedded::DRIVER;
use groundhog_bench::{fixtures, workspace};
use xshell::{Shell, cmd};

use self::tools::Tools;

#[derive(Args)]
pub(crate) struct Flags {
    /// The steps to run [default: all]
    steps: Vec<Step>,
    /// Use the programs on PATH, in place of installing them with apt-get, micromamba and pip
    #[arg(long)]
    no_install: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Step {
    /// The Rust tests, which need only Rust
    Test,
    /// rustfmt
    Format,
    /// Clippy on all targets, with warnings denied
    Clippy,
    /// rustdoc, with warnings denied
    Doc,
    /// The licences and sources of dependencies
    Deny,
    /// Every shell script
    Shellcheck,
    /// Ruff and mypy on tests/ and on the benchmark's driver
    Python,
    /// The suites in tests/, against a release build
    Pytest,
    /// The routes, the views and the commands with their logs in a MinIO on loopback
    Bucket,
    /// The Studio's lints, types and bundle, and its tests in Chromium against a release build
    Studio,
    /// `cargo install --git` of the last commit gives a binary that serves a log
    Install,
    /// The release archive holds a binary that serves a log
    Dist,
    /// Every publishable crate builds from its package
    Package,
    /// Every row of the benchmark and a short soak run and pass their audits; timings are not judged
    Bench,
}

/// Goes on after a failed step, so that one run shows all that is wrong.
pub(crate) fn run(flags: &Flags) -> Result<()> {
    let steps = if flags.steps.is_empty() { Step::value_variants() } else { &flags.steps };
    let mut summary = String::new();
    let mut failures = 0;
    for step in steps {
        let name = format!("{step:?}").to_lowercase();
        eprintln!("\n=== {name}");
        let start = Instant::now();
        let sh = workspace::shell()?;
        let outcome = step.run(&sh, &mut Tools::new(&sh, !flags.no_install));
        failures += usize::from(outcome.is_err());
        let status = outcome.map_or_else(|error| format!("FAILED: {error:#}"), |()| "ok".into());
        let line = format!("{name:<10} {:>4} s  {status}\n", start.elapsed().as_secs());
        eprint!("{line}");
        summary += &line;
    }
    eprint!("\n=== summary\n{summary}");
    ensure!(failures == 0, "{failures} of {} steps failed", steps.len());
    Ok(())
}

impl Step {
    fn run(self, sh: &Shell, tools: &mut Tools) -> Result<()> {
        match self {
            Self::Test => cmd!(sh, "cargo test --workspace --locked --no-fail-fast").run()?,
            Self::Format => {
                cmd!(sh, "cargo fmt --all --check").run()?;
                for manifest in tracked(sh, FUZZ_MANIFESTS)? {
                    cmd!(sh, "cargo fmt --check --manifest-path {manifest}").run()?;
                }
            }
            Self::Clippy => {
                cmd!(sh, "cargo clippy --workspace --all-targets --locked -- -D warnings").run()?;
                sh.set_var("CARGO_TARGET_DIR", workspace::target().join("ci/fuzz"));
                for manifest in tracked(sh, FUZZ_MANIFESTS)? {
                    cmd!(sh, "cargo clippy --manifest-path {manifest} -- -D warnings").run()?;
                }
            }
            Self::Doc => {
                sh.set_var("RUSTDOCFLAGS", "-D warnings");
                cmd!(sh, "cargo doc --workspace --no-deps --locked").run()?;
            }
            Self::Deny => {
                tools.conda(&["cargo-deny=0.19"])?;
                cmd!(sh, "cargo deny --locked check bans licenses sources").run()?;
            }
            Self::Shellcheck => {
                tools.debian(&["shellcheck"])?;
                cmd!(sh, "shellcheck .ci/run").args(tracked(sh, "*.sh")?).run()?;
            }
            Self::Python => {
                tools.python()?;
                cmd!(sh, "ruff check --config tests/pyproject.toml --no-cache {DRIVER}").run()?;
                cmd!(sh, "ruff format --config tests/pyproject.toml --no-cache --check {DRIVER}")
                    .run()?;
                let cache = workspace::target().join("ci/mypy");
                cmd!(sh, "mypy --strict --cache-dir {cache} {DRIVER}").run()?;
                sh.change_dir("tests");
                cmd!(sh, "ruff check .").run()?;
                cmd!(sh, "ruff format --check .").run()?;
                cmd!(sh, "mypy .").run()?;
            }
            Self::Pytest => {
                tools.debian(&["curl", "jq", "libfaketime", "mount", "openssl", "util-linux"])?;
                tools.python()?;
                tools.npm()?;
                sh.set_var("GROUNDHOG_WEBHOOKS", fixtures::webhooks()?);
                sh.set_var("GROUNDHOG_BIN", workspace::build_groundhog()?);
                sh.change_dir("tests");
                // Those would repeat the steps `bucket` and `test`.
                cmd!(sh, "pytest --durations=5 --ignore bucket -k 'not test_readme_test_command'")
                    .run()?;
            }
            Self::Bucket => bucket::check(sh, tools)?,
            Self::Studio => studio::check(sh, tools)?,
            Self::Install => release::install(sh)?,
            Self::Dist => release::unpack(sh)?,
            Self::Package => release::package(sh)?,
            Self::Bench => {
                tools.debian(&["curl"])?;
                tools.npm()?;
                tools.conda(&["redis-server=8", "postgresql=18", "minio-server"])?;
                cmd!(sh, "cargo xtask bench all --rounds 1 --seconds 0.02 --events 2000").run()?;
                cmd!(sh, "cargo xtask soak --minutes 0.1 --rate 5000 --report-only").run()?;
            }
        }
        Ok(())
    }
}

/// Each fuzzer is a workspace of its own, which `--workspace` does not reach.
const FUZZ_MANIFESTS: &str = "crates/*/fuzz/Cargo.toml";

fn tracked(sh: &Shell, pattern: &str) -> Result<Vec<String>> {
    let paths = cmd!(sh, "git ls-files -z {pattern}").read()?;
    Ok(paths.split_terminator('\0').map(String::from).collect())
}
