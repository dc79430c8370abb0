//! Help, bad arguments, and manners towards pipes and terminals.

use crate::harness::{Fixture, batch};

#[test]
fn every_command_has_an_example() {
    let fixture = Fixture::new();
    let help = fixture.run("--help").assert_success().stdout;
    let listing = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listing.map_while(|line| line.split_whitespace().next());
    let names: Vec<_> = names.filter(|name| *name != "help").collect();
    assert!(names.contains(&"init") && names.contains(&"completions"), "{help}");
    for name in names {
        let help = fixture.run(&format!("{name} --help")).assert_success().stdout;
        assert!(help.contains(&format!("Example:\n  groundhog {name}")), "{help}");
    }
    assert!(fixture.list("").is_empty());
}

#[test]
fn bad_arguments_exit_2_and_create_nothing() {
    let fixture = Fixture::new();
    for (line, message) in [
        ("", "Usage: groundhog"),
        ("serv", "'serve'"),
        ("--port 3000", "--port"),
        ("salvage", "<DEST>"),
        ("head --socket x.sock", "--socket"),
        ("--listen 127.0.0.1:0 head", "--read-only are for `serve`"),
        ("init here --config there.toml", "give DIR or --config, not both"),
        ("--config absent.toml", "cannot read absent.toml"),
    ] {
        assert_eq!(fixture.run(line).assert_exit(2, message).stdout, "");
    }
    assert!(fixture.list("").is_empty());
}

#[test]
fn only_init_and_serve_create_a_log() {
    let fixture = Fixture::new();
    for line in
        ["head", "query a", "query a|>delete", "seal", "verify", "verify --chain", "salvage copy"]
    {
        fixture.run(line).assert_exit(1, "there is no log in data/log");
        assert_eq!(fixture.list(""), [""; 0], "after {line}");
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let fixture = Fixture::with_config("");
    for line in ["head", "query log()", "verify", "seal", "--help"] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = fixture.command(line).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{line}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_written_is_a_failure() {
    let fixture = Fixture::with_config("");
    crate::harness::CommandOutput::of(fixture.command_after("true", "head > /dev/full"))
        .assert_exit(1, "cannot print the result");
}

#[test]
fn only_a_terminal_gets_tables_and_progress_bars() {
    let fixture = Fixture::with_config("");
    fixture.serve("serve").connect().append(&batch("shop", "b", 3));

    assert!(fixture.run_on_terminal("head").contains("\nfrontier_event_count  3\n"));
    assert!(fixture.run_on_terminal("verify").contains("verifying ["));
    assert!(fixture.run_on_terminal("salvage copy").contains("copying ["));

    let piped = fixture.run("verify").assert_success();
    assert_eq!((piped.stdout.lines().count(), piped.stderr.as_str()), (1, ""));
}

#[test]
fn load_and_read_commands_follow_the_output_conventions() {
    let append = "append --source shop --stream items --key id in";
    let fixture = Fixture::new();
    for line in [append, "read", "read --follow", "streams", "retire shop"] {
        fixture.run(line).assert_exit(1, "there is no log in data/log");
        assert_eq!(fixture.list(""), [""; 0], "after {line}");
    }

    let fixture = Fixture::with_config("");
    fixture.write("in", r#"{"id": 1}"#);
    let shown = fixture.run_on_terminal(append);
    for part in ["checking [", "appending [", "/s, ", " left", "\nnew            1\n"] {
        assert!(shown.contains(part), "no {part:?} in {shown:?}");
    }
    for line in [append, "read", "read --follow", "streams", "retire shop", "completions bash"] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = fixture.command(line).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{line}");
    }
    #[cfg(target_os = "linux")]
    for line in ["read > /dev/full", "read --follow > /dev/full"] {
        crate::harness::CommandOutput::of(fixture.command_after("true", line))
            .assert_exit(1, "cannot print the result");
    }
}

#[test]
fn completions_know_commands_and_flags_and_need_no_configuration() {
    let fixture = Fixture::new();
    fixture.write("groundhog.toml", "broken");
    for shell in ["bash", "zsh", "fish"] {
        let script = fixture.run(&format!("completions {shell}")).assert_success().stdout;
        assert!(script.contains("retire") && script.contains("big-ints-as-strings"), "{shell}");
    }
    fixture.run("completions dos").assert_exit(2, "bash");
}
