//! Seeded writes, many of which break several rules at once. Each result must be a plain model's,
//! and the same whether the writes before it are sealed, durable or still in the same group.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::fixture::Fixture;
use crate::model::{Model, Write};

/// Sends writes one at a time, and compares each result with the model.
fn send_sequentially(log: &Fixture, rng: &mut Rng) -> Vec<(Write, String)> {
    let mut model = Model::default();
    let mut step = || {
        let write = model.generate_write(rng);
        let answer = write.send(log)();
        let events = log.events(|e| {
            ([e.source, e.stream, e.record_key].map(String::from), e.event_id, *e.batch)
        });
        let new = events.get(model.events.len()).map(|event| event.2);
        assert_eq!(answer, model.answer(&write, new), "{write:?}");
        assert_eq!(
            new.is_some(),
            answer.starts_with("Ok") && !answer.contains("true"),
            "{write:?}: {answer}"
        );
        model.events = events;
        (write, answer)
    };
    (0..80).map(|_| step()).collect()
}

#[test]
fn results_match_the_model_for_any_grouping_of_writes() {
    let mut kinds = BTreeSet::new();
    for seed in 0..60 {
        println!("seed {seed}");
        let (alone, mut grouped, rng) = (Fixture::new(), Fixture::new(), &mut Rng::with_seed(seed));
        let script = send_sequentially(&alone, rng);
        for group in script.chunks(rng.choice([2, 7, 80]).unwrap()) {
            let before = grouped.count();
            let pending: Vec<_> = group.iter().map(|(write, _)| write.send(&grouped)).collect();
            assert_eq!(grouped.count(), before, "the group was flushed early");
            for (pending, (write, answer)) in pending.into_iter().zip(group) {
                assert_eq!(pending(), *answer, "{write:?}");
                kinds.insert(answer.split([' ', ',']).next().unwrap().to_owned());
            }
            // Before the first event, these would draw on the randomness that its ID comes from.
            match rng.u8(..6) {
                0 if before > 0 => _ = grouped.seal().unwrap(),
                1 if before > 0 => grouped.reopen(),
                _ => {}
            }
        }
        assert_eq!(grouped.reader().snapshot().head(), alone.reader().snapshot().head());
        assert_eq!(grouped.find_verify_failure(), None);
    }
    assert_eq!(kinds.len(), 9, "three kinds of success and six of refusal should occur: {kinds:?}");
}
