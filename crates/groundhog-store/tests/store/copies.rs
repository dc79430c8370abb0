//! Imports and backups: their contents, rejections and crash safety.

use std::assert_matches;
use std::ops::ControlFlow;
use std::path::Path;

use fastrand::Rng;
use groundhog_store::{
    BackupReport, Checks, CopyError, Error, Event, EventValidator, Head, Import, Position, Reader,
    Scan, Snapshot, Store, Timestamp, backup, verify,
};

use crate::disk::{Fault, FaultKind};
use crate::foreign::{ForeignEvent, foreign_log, id_of};
use crate::seeds::{for_each, seeds};
use crate::sim_env::{DIR, SimEnv};
use crate::workload::Workload;

/// Validates a log whose last event erases all of its events without a payload.
struct ErasedAt(u64);

impl EventValidator for ErasedAt {
    fn validate_event(
        &mut self,
        log: &Snapshot,
        event: &Event<'_>,
    ) -> Result<Option<String>, Error> {
        Ok((event.is_erased() && log.head().count < self.0).then(|| "has no erasure".into()))
    }
}

fn import(env: &SimEnv, log: &[ForeignEvent]) -> Result<Head, CopyError> {
    let mut import = Import::start(env.create()?, env.options())?;
    log.iter().try_for_each(|event| event.push_to(&mut import))?;
    import.finish(None, &mut ErasedAt(log.len() as u64))
}

fn run_backup(from: &SimEnv, to: &SimEnv, rules: u64) -> Result<BackupReport, CopyError> {
    let dir = Path::new(DIR);
    backup((dir, from.options()), (dir, to.options()), &mut ErasedAt(rules))
}

/// The head of a log that verifies.
fn verify_and_get_head(env: &SimEnv, rules: u64) -> Head {
    let checks = Checks { chain: true, against: None };
    assert_eq!(verify(DIR, env.options(), checks, &mut ErasedAt(rules)).unwrap().failure, None);
    env.reader().unwrap().snapshot().head()
}

fn replay(log: &Reader) -> Vec<u8> {
    let mut text = Vec::new();
    let render = |event: &Event<'_>| {
        event.write_json(&mut text);
        ControlFlow::Continue(())
    };
    log.snapshot().scan(&Scan::default(), render).map(|()| text).unwrap()
}

fn check_lookups(log: &Snapshot, events: &[ForeignEvent]) {
    let count =
        |before: &dyn Fn(&ForeignEvent) -> bool| Position(events.partition_point(before) as u64);
    for (position, event) in (1..).map(Position).zip(events) {
        let stamp = log.event(position, |event| (event.event_id, event.observed_at));
        assert_eq!(stamp.unwrap(), Some((event.id, event.time)));
        let number = u64::from_str_radix(&event.id.to_string()[24..], 16).unwrap();
        for id in [number - 1, number, number + 1].map(id_of) {
            let through = count(&|event| event.id <= id);
            assert_eq!(log.position_through(id).unwrap(), through);
            let exists = count(&|event| event.id < id) != through;
            assert_eq!(log.position_of(id).unwrap(), exists.then_some(through));
        }
        for time in [0, 1].map(|step| Timestamp::from_millis(event.time.millis() + step)) {
            assert_eq!(log.position_before(time).unwrap(), count(&|event| event.time < time));
        }
    }
}

#[test]
fn imported_irregular_batches_support_lookups_and_later_appends() {
    for_each(seeds(8), |seed| {
        // Some batches span pages, and the events are first in a tail and then in a segment.
        let (drafts, events) =
            if seed == 0 { foreign_log(9, 3, 900) } else { foreign_log(seed, 12, 20) };
        let env = SimEnv { segment_bytes: 16 << 20, ..SimEnv::new(seed) };
        let head = import(&env, &events)?;
        let store = env.open()?;
        assert_eq!(store.stats().segments, 0);
        check_lookups(&store.reader().snapshot(), &events);
        store.seal()?;
        check_lookups(&store.reader().snapshot(), &events);

        let (last, appended) =
            (&events[events.len() - 1], store.append(Workload::new(99).small().batch())?);
        assert!(appended.first_event_id > last.id && appended.observed_at == last.time);
        let mut first = 0;
        for draft in &drafts {
            let Err(Error::RepeatedBatch { earlier, .. }) = store.append(draft.batch()) else {
                panic!("{} was not known", draft.batch_id);
            };
            let ids = (events[first].id, events[first + draft.events.len() - 1].id);
            assert_eq!((earlier.first_event_id, earlier.last_event_id()), ids);
            assert_eq!(earlier.digest, draft.batch().digest());
            first += draft.events.len();
        }
        let against = Checks { chain: true, against: Some(head) };
        assert_eq!(verify(DIR, env.options(), against, &mut ())?.failure, None);

        let copy = SimEnv::new(seed + 1);
        run_backup(&env, &copy, 0)?;
        assert!(replay(&copy.reader()?) == replay(store.reader()));
        Ok::<_, CopyError>(())
    });
}

#[test]
fn rejected_import_names_the_event_and_leaves_no_file() {
    let (_, events) = foreign_log(1, 60, 3);
    let at = events.len() - 1;
    type Mutation = fn(&mut [ForeignEvent], usize);
    let mutations: [(Mutation, &str); 5] = [
        (|log, at| log[at].id = log[at - 1].id, "has an ID that does not rise"),
        (|log, at| log[at].time = log[0].time, "was observed before"),
        (|log, at| log[at].batch = log[0].batch.clone(), "source and batch_id of event 1"),
        (|log, at| log[at].input.stream = "Orders".into(), "is not valid: stream"),
        (|log, at| log[at].id = "ffffffff-ffff-7000-8000-000000000000".parse().unwrap(), "so high"),
    ];
    for (mutate, expected) in mutations {
        let (env, mut events) = (SimEnv::new(1), events.clone());
        mutate(&mut events, at);
        let rejection = import(&env, &events).unwrap_err().to_string();
        assert!(rejection.starts_with(&format!("event {} ", at + 1)), "{rejection}");
        assert!(rejection.contains(expected), "{rejection}");
        assert_eq!((verify_and_get_head(&env, 0), env.files(".seg")), (Head::default(), vec![]));
    }
}

fn arm_random_fault(env: &SimEnv, rng: &mut Rng, requests: u32) -> bool {
    let kind = *rng.choice(&[FaultKind::PowerCut, FaultKind::Kill, FaultKind::IoError]).unwrap();
    env.disk.arm(Fault { kind, at: None, skip_count: rng.u32(..requests) });
    kind == FaultKind::PowerCut || rng.bool()
}

#[test]
fn import_is_atomic_under_any_fault() {
    let (_, events) = foreign_log(2, 40, 3);
    let whole = import(&SimEnv::new(0), &events).unwrap();
    for_each(seeds(300), |seed| {
        let (env, mut rng) = (SimEnv::new(seed), Rng::with_seed(seed));
        drop(env.create()?);
        for _ in 0..2 {
            let power_cut = arm_random_fault(&env, &mut rng, 70);
            let result = import(&env, &events);
            env.disk.restart(power_cut);
            let head = verify_and_get_head(&env, 0);
            assert!(head == whole || head == Head::default() && result.is_err(), "{head:?}");
        }
        let env = env.fork();
        if verify_and_get_head(&env, 0) != whole {
            import(&env, &events)?;
        }
        assert_eq!(verify_and_get_head(&env, 0), whole);
        Ok::<_, CopyError>(())
    });
}

#[test]
fn failed_backup_preserves_the_earlier_copy() {
    let (drafts, mut events) = foreign_log(3, 60, 3);
    let earlier_events: usize = drafts[..20].iter().map(|draft| draft.events.len()).sum();
    let (earlier, source, all) = (SimEnv::new(0), SimEnv::new(1), events.len() as u64);
    let earlier_head = import(&earlier, &events[..earlier_events]).unwrap();
    events[earlier_events + 10].erased = true;
    let whole = import(&source, &events).unwrap();

    for_each(seeds(400), |seed| {
        let (mut rng, source, is_first) = (Rng::with_seed(seed), source.fork(), seed % 4 == 0);
        let copy = SimEnv::new(seed + 2);
        if !is_first {
            run_backup(&earlier.fork(), &copy, all)?;
        }
        for _ in 0..2 {
            let power_cut = arm_random_fault(&copy, &mut rng, 110);
            let result = run_backup(&source, &copy, all);
            copy.disk.restart(power_cut);
            if result.is_ok() || is_first && copy.reader().is_ok() {
                assert_eq!(verify_and_get_head(&copy, all), whole);
            } else if !is_first {
                assert!(verify_and_get_head(&copy, all).count >= earlier_head.count);
                // A writer agrees with a reader.
                let served = copy.fork();
                let head = served.open()?.reader().snapshot().head();
                assert_eq!([head; 2], [&served, &copy].map(|env| verify_and_get_head(env, all)));
            }
        }
        let copy = copy.fork();
        assert_eq!(run_backup(&source, &copy, all)?.head, whole);
        assert!(replay(&copy.reader()?) == replay(&source.reader()?));
        Ok::<_, CopyError>(())
    });
}

#[test]
fn backup_to_a_divergent_longer_or_locked_log_is_rejected() {
    let (_, events) = foreign_log(4, 30, 1);
    let [source, longer, other] = [0, 1, 2].map(SimEnv::new);
    import(&source, &events[..20]).unwrap();
    import(&longer, &events).unwrap();
    let mut changed = events[..20].to_vec();
    changed[3].input.payload = "1".into();
    import(&other, &changed).unwrap();
    for copy in [longer, other] {
        let before = verify_and_get_head(&copy, 0);
        assert_matches!(run_backup(&source, &copy, 0), Err(CopyError::OtherHistory { .. }));
        assert_eq!(verify_and_get_head(&copy, 0), before);

        let _writer = Store::open(DIR, copy.options()).unwrap();
        assert_matches!(run_backup(&source, &copy, 0), Err(CopyError::Store(Error::Locked { .. })));
    }
}
