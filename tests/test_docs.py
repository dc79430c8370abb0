"""The README, the examples and the reference pages, run as they are written."""

import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
README = (ROOT / "README.md").read_text()
OPERATIONS = (ROOT / "docs/operations.md").read_text()
COMMANDS = (ROOT / "docs/commands.md").read_text()
# Detects only hangs, and must cover a release build on a small machine.
TIMEOUT_S = 1800
INSTALL_COMMAND = "cargo install --locked --path crates/groundhog\n"
TEST_COMMAND = "cargo test --workspace\n"


def blocks(page):
    """The language and the text of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)


def environment(**extra):
    """This process's variables, without any that would configure Groundhog."""
    return {k: v for k, v in os.environ.items() if not k.startswith("GROUNDHOG_")} | extra


def run(command, cwd, env=None, code=0):
    done = subprocess.run(
        command,
        cwd=cwd,
        env=env or environment(),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
        check=False,
    )
    assert done.returncode == code, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def shell(script):
    return ["bash", "-euo", "pipefail", "-c", script]


@contextmanager
def running(command, cwd, until, env=None):
    """Yields the match once the command has printed `until`, and then ends it."""
    with tempfile.NamedTemporaryFile() as output:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=env or environment(),
            stdout=output,
            stderr=output,
            process_group=0,
        )
        try:
            deadline = time.monotonic() + TIMEOUT_S
            while not (found := re.search(until, text := Path(output.name).read_text())):
                assert process.poll() is None, Path(output.name).read_text()
                assert time.monotonic() < deadline, text
                time.sleep(0.02)
            yield found
        finally:
            with suppress(ProcessLookupError):
                # Not SIGINT, which a run that was started in the background ignores.
                os.killpg(process.pid, signal.SIGTERM)
            process.wait(TIMEOUT_S)


@pytest.fixture
def checkout():
    """Stands for the top of the checkout, but keeps its own `data`. Cargo looks upwards."""
    (ROOT / "target").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="readme-", dir=ROOT / "target") as name:
        yield Path(name)


def test_readme_session(checkout):
    """Every command in order, and then those of the API's pages, against one server."""
    env = environment(
        CARGO_INSTALL_ROOT=str(checkout), PATH=f"{checkout / 'bin'}{os.pathsep}{os.environ['PATH']}"
    )
    (_, serve), *steps = blocks(README)
    steps.remove(("sh", TEST_COMMAND))
    steps.remove(("sh", INSTALL_COMMAND))
    for page in ["docs/api.md", "docs/views-api.md"]:
        steps += [block for block in blocks((ROOT / page).read_text()) if block[0] == "sh"]
    run(shell(INSTALL_COMMAND), ROOT, env)
    assert (checkout / "bin/groundhog").is_file()
    with running(shell(serve), checkout, r"on http://127\.0\.0\.1:3000\n", env):
        printed = ""
        for language, text in steps:
            if language == "json":
                pattern = re.escape(text.strip()).replace("…", '[^"]+')
                assert re.fullmatch(pattern, printed.strip()), f"{text}\n{printed}"
            elif "follow=true" in text:
                with running(shell(text), checkout, r'(?s)"record_key":"ord_1".*"caught_up"', env):
                    pass
            else:
                assert language == "sh", text
                printed = run(shell(text), checkout, env).stdout
                assert printed, text
                # curl exits 0 whatever the status.
                assert '"error"' not in printed, f"{text}\n{printed}"


def test_readme_test_command():
    assert ("sh", TEST_COMMAND) in blocks(README)
    run(shell(TEST_COMMAND), ROOT)


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.sh")), ids=lambda p: p.name)
def test_shell_example_prints_what_it_says_every_time(script, server):
    promised = re.findall(r"^#   (.*)$", script.read_text(), re.MULTILINE)
    assert promised
    server.start()
    token = re.search(r"token=(\w+)", server.output.read_text())[1]
    env = environment(GROUNDHOG_URL=server.url, GROUNDHOG_TOKEN=token)
    for _ in range(2):
        done = run([script], server.home, env)
        assert (done.stdout.splitlines(), done.stderr) == (promised, "")


@pytest.mark.parametrize("source", sorted(ROOT.glob("examples/src/bin/*.rs")), ids=lambda p: p.name)
def test_rust_example_runs_as_it_says_on_a_log_that_the_binary_shares(source, server, checkout):
    (command,) = re.findall(r"^//! `(cargo run [^`]*)`", source.read_text(), re.MULTILINE)
    server.data_dir = checkout / "data"
    server.start()
    server.request_json("/events", {"source": "docs", "payload": 1}, status=201)
    server.stop()
    assert run(shell(command), checkout).stdout
    assert server.run("verify", "--chain")["ok"]
    head = server.run("head")
    server.start()
    assert server.request_json("/v1/head") == head


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)$", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def first_column(page):
    """The first word of each row of a page's first table."""
    table = re.search(r"(?s)\n(\|.*?)\n\n", page)[1]
    return sorted(re.findall(r"^\| `([\w.]+)", table, re.MULTILINE))


def test_commands_lists_every_command(server):
    listing = re.search(
        r"(?s)Commands:\n(.*?)\n\n", run([server.binary, "--help"], server.home).stdout
    )[1]
    commands = set(re.findall(r"^  (\w+)", listing, re.MULTILINE)) - {"help"}
    assert first_column(COMMANDS) == sorted(commands)


def test_operations_lists_every_setting(server):
    def list_expected_names(unknown_key):
        variables = environment(**{f"GROUNDHOG_{unknown_key}": "1"})
        stderr = run([server.binary, "head"], server.home, variables, code=2).stderr
        return re.findall(r"`(\w+)`", stderr.partition("hint: expected")[2])

    keys = [
        f"{section}.{key}"
        for section in list_expected_names("UNKNOWN__KEY")
        for key in list_expected_names(f"{section.upper()}__UNKNOWN")
    ]
    assert first_column(OPERATIONS) == sorted(keys)


def test_operations_configuration_loads(server):
    (text,) = [text for language, text in blocks(OPERATIONS) if language == "toml"]
    (server.home / "groundhog.toml").write_text(text)
    run([server.binary, "init"], server.home)
    assert server.run("seal") == {"sealed_events": 0}


def test_operations_alerts_use_real_metrics(server):
    server.start()
    server.request_json("/v1/head")
    served = re.findall(r"^groundhog_\w+", server.request("/metrics").body.decode(), re.MULTILINE)
    named = set(re.findall(r"groundhog_\w+", OPERATIONS))
    assert named
    assert named <= set(served)
