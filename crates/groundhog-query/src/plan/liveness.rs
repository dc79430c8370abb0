//! Works backwards from the answer, so that no table carries a slot that nothing reads later.

use super::{Fragment, Output, Plan, Sink, Source, Step};

pub(super) fn trim(plan: &mut Plan<'_>) {
    let mut live = vec![false; plan.slots];
    let Source { id, payload, .. } = plan.sources[0];
    match plan.output {
        Output::Select { row, .. } => live[row] = true,
        Output::Update { changes, occurred_at, .. } => {
            [id, payload, changes, occurred_at].into_iter().for_each(|slot| live[slot] = true)
        }
        Output::Delete | Output::Insert(..) => live[id] = true,
    }
    for fragment in plan.fragments.iter_mut().rev() {
        trim_fragment(fragment, &mut plan.sources, &mut live);
        // A type error in any fragment names its row.
        live[id] = true;
    }
    plan.sources[0].needs_payload = live[payload];
}

/// Turns `live` from the slots read after the fragment into those that it needs from before.
fn trim_fragment(fragment: &mut Fragment<'_>, sources: &mut [Source<'_>], live: &mut [bool]) {
    match &fragment.sink {
        Sink::Group { keys, aggregates } => {
            live.fill(false);
            keys.iter()
                .chain(aggregates.iter().map(|(_, arg)| arg))
                .for_each(|e| e.mark_slots(live));
        }
        Sink::Collect { order, .. } | Sink::Distinct { order, .. } => {
            fragment.outputs = (0..live.len()).filter(|slot| live[*slot]).collect();
            order.iter().for_each(|(slot, _)| live[*slot] = true);
        }
    }
    if let Sink::Distinct { row, .. } = &fragment.sink {
        row.mark_slots(live);
    }
    fragment
        .steps
        .retain(|step| !matches!(step, Step::Load { projection, .. } if projection.is_empty()));
    for step in fragment.steps.iter_mut().rev() {
        match step {
            Step::Load { payload, projection } => {
                projection.iter().for_each(|field| live[field.slot] = false);
                live[*payload] = true;
            }
            Step::Filter(condition) => condition.mark_slots(live),
            Step::Set(slot, value) => {
                live[*slot] = false;
                value.mark_slots(live);
            }
            Step::Unnest { array, element, index } => {
                (live[*element], live[*index]) = (false, false);
                array.mark_slots(live);
            }
            Step::TrackRead(source) => {
                (live[sources[*source].id], live[sources[*source].lsn]) = (true, true);
            }
            Step::Join(join) => {
                let source = &sources[join.source];
                let (payload, mut joined) = (source.payload, vec![false; live.len()]);
                let members = source.members.iter().map(|field| field.1);
                for slot in source.scanned_slots().chain(members) {
                    joined[slot] = std::mem::take(&mut live[slot]);
                }
                trim_fragment(&mut join.build, sources, &mut joined);
                sources[join.source].needs_payload = joined[payload];
                join.outer.mark_slots(live);
            }
        }
    }
}
