//! A reader without the lock, with a writer that runs between and during its reads.

use std::sync::{Arc, Mutex};

use fastrand::Rng;
use groundhog_store::Store;

use crate::disk::{Fault, FaultKind, Request};
use crate::model::{Failure, Model, PayloadState, ensure};
use crate::read_ops::check_reads;
use crate::seeds::{for_each, seeds};
use crate::sim_env::SimEnv;
use crate::workload::Workload;

struct Writer {
    rng: Rng,
    env: SimEnv,
    workload: Workload,
    model: Model,
    /// `None` between two processes.
    store: Option<Store>,
    /// The number of steps that it may still run during reads.
    steps: u32,
}

impl Writer {
    fn step(&mut self) {
        let Some(store) = &self.store else {
            let store = self.store.insert(self.env.create().unwrap());
            self.model.check_snapshot(&store.reader().snapshot()).unwrap();
            return self.model.unacknowledged.clear();
        };
        match self.rng.u8(..15) {
            0..5 => self.model.append(store, self.workload.small()),
            5..7 => store.maintain().unwrap(),
            7..9 => _ = store.seal().unwrap(),
            9 => self.store = None,
            10..13 => {
                let (erasure, to_erase) = self.model.mark_for_erasure(&mut self.rng);
                store.erase(erasure, to_erase).unwrap();
            }
            _ => {
                // It leaves a torn write or unfinished files for the next writer to recover.
                let at = self
                    .rng
                    .choice([None, Some(Request::Write("tail")), Some(Request::Rename)])
                    .unwrap();
                let skip_count = self.rng.u32(..if at.is_some() { 2 } else { 20 });
                self.env.disk.arm(Fault { kind: FaultKind::Kill, at, skip_count });
                let draft = self.workload.small();
                store.append(draft.batch()).and_then(|_| store.seal()).ok();
                self.model.unacknowledged.push(vec![draft.into()]);
                self.env.disk.halt();
                self.store = None;
                self.env.disk.restart(false);
            }
        }
    }

    fn run_concurrent_steps(&mut self) {
        while self.steps > 0 && self.rng.u8(..6) == 0 {
            self.steps -= 1;
            self.step();
        }
    }
}

#[test]
fn concurrent_reader_sees_a_complete_prefix_and_no_corruption() {
    for_each(seeds(40), |seed| {
        let (env, rng) = (SimEnv::new(seed), &mut Rng::with_seed(seed));
        let (workload, model) = (Workload::new(seed), Model::default());
        let mut writer =
            Writer { rng: rng.fork(), env: env.clone(), workload, model, store: None, steps: 0 };
        writer.step();
        let writer = Arc::new(Mutex::new(writer));
        let hook_writer = writer.clone();
        let disk = env.disk.with_hook(move || {
            hook_writer.lock().unwrap().run_concurrent_steps();
            Ok(())
        });
        let reader_env = SimEnv { disk, ..env };

        for _ in 0..12 {
            let expected_count = writer.lock().unwrap().model.rows.len();
            writer.lock().unwrap().steps = rng.u32(1..6);
            if rng.bool() {
                let report = reader_env.verify(true)?;
                ensure!(
                    report.failure.is_none() && report.events_checked >= expected_count as u64,
                    "{report:?}"
                );
            } else {
                let log = reader_env.reader()?.snapshot();
                let count = log.head().count as usize;
                ensure!(
                    count >= expected_count,
                    "a reader sees {count} of {expected_count} events"
                );
                let mut model = writer.lock().unwrap().model.clone();
                model.rows.truncate(count);
                // The writer goes on erasing while this is read.
                model.rows.iter_mut().for_each(|row| row.payload_state = PayloadState::Erasing);
                model.check_snapshot(&log)?;
                check_reads(&log, &model.rows, rng, 3)?;
            }
        }
        Ok::<(), Failure>(())
    });
}
