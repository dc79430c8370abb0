//! Scripted histories that are too rare to be generated.

use groundhog_store::SyncPoint;

use crate::disk::{Fault, Request};
use crate::model::{Failure, Model};
use crate::seeds::{for_each, seeds};
use crate::sim_env::SimEnv;
use crate::workload::Workload;

/// The next writer reads zeros where the device still has the torn write.
#[test]
fn torn_write_stays_zeroed_after_a_failed_recovery_sync() {
    for_each(seeds(10), |seed| {
        let (env, mut model) =
            (SimEnv { segment_bytes: 64 << 10, ..SimEnv::new(seed) }, Model::default());
        let store = env.create()?;
        model.append(&store, Workload::new(seed).small());
        store.maintain()?;
        let tail = env.files(".tail").remove(0);
        env.crash(store);
        let mut bytes = env.disk.contents(&tail);
        bytes[2000..9000].fill(b'x');
        env.disk.overwrite(&tail, bytes);

        env.disk.arm(Fault::next(Request::Sync(SyncPoint::RecoveredGroup)));
        assert!(env.open().is_err());
        env.open()?.close()?;
        env.disk.restart(true);
        assert_eq!(env.verify(true)?.failure, None);
        model.check_snapshot(&env.open()?.reader().snapshot())?;
        Ok::<(), Failure>(())
    });
}
