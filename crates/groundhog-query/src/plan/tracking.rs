//! Adds the steps that record which rows a writing query depends on.

use super::{Plan, Step};

/// A row is tracked once it has passed every filter of the fragment that reads it. The row of a
/// `left join` is tracked as soon as it matches, because a match suppresses the null row.
pub(super) fn add_steps(plan: &mut Plan<'_>) {
    for (index, fragment) in plan.fragments.iter_mut().enumerate() {
        let mut tracked_last = Vec::from_iter((index == 0).then_some(0));
        for step in std::mem::take(&mut fragment.steps) {
            let mut tracked_next = None;
            match &step {
                Step::Join(join) if join.keeps_unmatched => tracked_next = Some(join.source),
                Step::Join(join) => tracked_last.push(join.source),
                _ => {}
            }
            fragment.steps.push(step);
            fragment.steps.extend(tracked_next.map(Step::TrackRead));
        }
        fragment.steps.extend(tracked_last.into_iter().map(Step::TrackRead));
    }
}
