//! A scan that searches much of the index without a match leaves the runtime's worker.

use groundhog_domain::store::{Batch, Events, NewEvent};
use serde_json::json;

use crate::harness::{Server, column};

#[test]
fn disjoint_common_filters_continue_on_the_blocking_pool() {
    let (server, payload) = (Server::new(), "0".parse().unwrap());
    let append = |batch_id: &str, fields: &[(&str, &str)], event_count| {
        let mut events = Events::new();
        for (stream, kind) in fields.iter().cycle().take(event_count) {
            events.push(NewEvent::new(stream, batch_id, kind, &payload)).unwrap();
        }
        let batch = Batch::new("shop".parse().unwrap(), batch_id.parse().unwrap(), events);
        server.log.append(batch.unwrap()).wait().unwrap();
    };
    append("first", &[("a", "y")], 1);
    (0..6).for_each(|number| append(&number.to_string(), &[("a", "x"), ("b", "y")], 10_000));
    append("last", &[("a", "y")], 1);
    server.log.seal().unwrap();

    // Without a hand-over, one worker would do all the reads of a page or a record.
    let take_thread_count =
        || std::mem::take(&mut *server.env.reading_threads.lock().unwrap()).len();
    for (order, keys) in [("asc", ["first", "last"]), ("desc", ["last", "first"])] {
        let page =
            server.get(&format!("/v1/events?stream=a&kind=y&order={order}")).assert_status(200);
        assert_eq!(column(&page["events"], "record_key"), json!(keys));
        assert!(take_thread_count() > 1, "order={order}");
    }
    let record = server.tcp().follow("stream=a&kind=y").next().unwrap();
    assert_eq!(column(&record["events"], "record_key"), json!(["first", "last"]));
    assert!(take_thread_count() > 1, "follow");
}
