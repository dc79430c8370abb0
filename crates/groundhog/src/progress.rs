//! Progress bars. One is drawn only if standard error is a terminal, and is cleared when dropped.

use std::fmt::Write;
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

/// A bar that counts events. With no `total` it shows the count and the rate alone.
pub(crate) fn events(label: &'static str, total: Option<u64>) -> ProgressBar {
    let template = match total {
        Some(_) => "{msg} [{wide_bar}] {human_pos}/{human_len} events, {rate}/s, {eta} left",
        None => "{msg} {human_pos} events, {rate}/s",
    };
    start(label, template, total)
}

/// The same for bytes.
pub(crate) fn bytes(label: &'static str, total: Option<u64>) -> ProgressBar {
    let template = match total {
        Some(_) => "{msg} [{wide_bar}] {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left",
        None => "{msg} {bytes}, {bytes_per_sec}",
    };
    start(label, template, total)
}

/// A bar as a function to call with the events done and their total.
pub(crate) fn bar(label: &'static str) -> impl FnMut(u64, u64) {
    let bar = events(label, Some(0));
    move |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    }
}

/// The same for work that goes over the events twice, and counts both passes in its total.
pub(crate) fn two_passes(first: &'static str, second: &'static str) -> impl FnMut(u64, u64) {
    let (mut is_first, mut pass) = (true, bar(first));
    move |done, total| {
        let events = total / 2;
        if done > events && std::mem::take(&mut is_first) {
            pass = bar(second);
        }
        pass(if is_first { done } else { done.saturating_sub(events) }, events);
    }
}

/// For work with no known total.
pub(crate) fn spinner(label: &'static str) -> ProgressBar {
    let spinner = start(label, "{msg} {spinner} {elapsed}", None);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

fn start(label: &'static str, template: &str, total: Option<u64>) -> ProgressBar {
    let rate = |state: &ProgressState, out: &mut dyn Write| {
        let _ = write!(out, "{}", HumanCount(state.per_sec() as u64));
    };
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    let bar = total
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style.progress_chars("=> ").with_key("rate", rate))
        .with_message(label)
        .with_finish(ProgressFinish::AndClear);
    // Opening a large log takes a moment before the first event is counted.
    bar.tick();
    bar
}
