//! The time limit and the cancellation token, outside a query's own scan.

use std::assert_matches;
use std::time::Duration;

use groundhog_views::Error;
use groundhog_views::query::{Limits, Options};

use crate::fixture::Fixture;

fn assert_stops(options: &Options, is_expected: fn(&Error) -> bool) {
    let fixture = Fixture::with_schema("schema users { age: Int indexed }");
    let at = fixture.put("default", "users/a", r#"{"age":1}"#);
    let [from, to] = [at - 1, at].map(|lsn| format!("@{lsn}").parse().unwrap());
    let diff = |name| fixture.views.diff("default", name, &from, &to, 1, options).unwrap_err();
    let mut tail = fixture.views.open_change_feed("default", None, 0).unwrap();

    // These stop while they catch up, the diff before it finds that there is no such collection.
    let mut errors = vec![
        diff("none"),
        fixture.views.collections("default", None, options).unwrap_err(),
        tail.poll(9, options).unwrap_err(),
    ];
    assert_eq!(tail.poll(9, &Options::default()).unwrap().events.len(), 1);
    errors.extend([diff("users"), fixture.views.schema("default", options).unwrap_err()]);
    assert!(errors.iter().all(is_expected), "{errors:?}");
    assert_eq!(fixture.rows("default", "users |> filter age == 1"), r#"{"id":"a","age":1}"#);
}

#[test]
fn catch_up_diff_and_schema_check_stop_when_cancelled() {
    let options = Options::default();
    options.cancel.cancel();
    assert_stops(&options, |error| matches!(error, Error::Cancelled));
}

#[test]
fn catch_up_diff_and_schema_check_stop_at_the_timeout() {
    let limits = Limits { time: Duration::ZERO, ..Limits::default() };
    assert_stops(&Options { limits, ..Options::default() }, |error| {
        matches!(error, Error::Timeout(_))
    });
}

#[test]
fn change_feed_advances_if_it_times_out_among_non_row_events() {
    let fixture = Fixture::new();
    let views = (0..2500).map(|n| (format!("users/{n}"), "viewed", "1".to_string()));
    fixture.log().append(crate::fixture::batch("default", views)).wait().unwrap();
    fixture.put("default", "users/a", "1");
    let limits = Limits { time: Duration::ZERO, ..Limits::default() };
    let (short, cancelled) = (Options { limits, ..Options::default() }, Options::default());
    cancelled.cancel.cancel();

    let mut tail = fixture.views.open_change_feed("default", None, 0).unwrap();
    assert_matches!(tail.poll(9, &cancelled), Err(Error::Cancelled));
    assert_eq!([(); 3].map(|()| tail.poll(9, &short).unwrap().cursor), [1024, 2048, 2500]);
    assert_eq!(tail.poll(9, &Options::default()).unwrap().events[0].lsn, 2501);
}
