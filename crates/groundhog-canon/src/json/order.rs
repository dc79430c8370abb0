//! Putting the members of each object in order.
//!
//! The buffer is canonical except for that order. A small object is rearranged as soon as it closes.
//! Doing so to a large one would copy its contents again for every object around it, so its order
//! is only noted, and one last pass moves each byte once. Sorting never changes an object's length,
//! and a small object cannot hold a large one, so noted offsets stay true.

use std::ops::Range;

use super::copy::{BLOCK_BYTES, PADDING, push_range};
use super::error::{ErrorKind, OffsetError, Parsed, excerpt};
use super::member::Member;
use super::sorter::Sorter;
use super::string::read_string;

const SMALL_OBJECT_BYTES: usize = 2048;
const KEPT_ENTRIES: usize = 1024;

/// The working memory of sorting, reused from one value to the next.
#[derive(Debug, Default)]
pub(super) struct Order {
    /// The members of every object that is still open, outermost first.
    pub(super) open: Vec<Member>,
    deferred_objects: Vec<DeferredObject>,
    /// The inside of the small object that is being rearranged.
    unsorted: String,
    sorter: Sorter,
}

#[derive(Debug)]
struct DeferredObject {
    /// What lies between the braces.
    inside: Range<usize>,
    members: Vec<Member>,
}

impl Order {
    pub(super) fn reset(&mut self) {
        self.open.clear();
        self.deferred_objects.clear();
    }

    /// Frees what only a large value needed.
    #[inline]
    pub(super) fn shrink(&mut self) {
        if self.open.capacity().max(self.deferred_objects.capacity()) > KEPT_ENTRIES {
            (self.open, self.deferred_objects) = Default::default();
        }
        self.deferred_objects.clear();
    }

    /// Whether ranks alone show that the members from `first` on are in order and distinct.
    #[inline]
    pub(super) fn is_plainly_sorted(&self, first: usize) -> bool {
        self.open[first..].is_sorted_by(|left, right| left.rank < right.rank)
    }

    /// Orders the members from `first` on, with which `buffer` ends. Errors point to `object_at`.
    pub(super) fn sort(
        &mut self,
        first: usize,
        buffer: &mut String,
        object_at: usize,
    ) -> Parsed<()> {
        if u32::try_from(buffer.len()).is_err() {
            return Err(OffsetError::new(ErrorKind::TooLarge, object_at, "the value passes 4 GiB"));
        }
        let members = &mut self.open[first..];
        let inside = members[0].start as usize..buffer.len();
        if let Some(repeated) = self.sorter.sort(members, buffer) {
            let name = excerpt(&read_string(buffer, repeated.start as usize)?.0);
            let message = format!("duplicate member {name:?} in the object");
            return Err(OffsetError::new(ErrorKind::DuplicateMember, object_at, message));
        }
        if members.is_sorted_by_key(|member| member.start) {
            return Ok(());
        }
        if inside.len() > SMALL_OBJECT_BYTES {
            // The outermost object may be most of the input, so its list is moved and not copied.
            let members = if first == 0 && members.len() > KEPT_ENTRIES {
                std::mem::take(&mut self.open)
            } else {
                members.to_vec()
            };
            self.deferred_objects.push(DeferredObject { inside, members });
            return Ok(());
        }
        self.unsorted.clear();
        self.unsorted.push_str(&buffer[inside.start..]);
        self.unsorted.push_str(PADDING);
        buffer.truncate(inside.start);
        for member in members {
            let Range { start, end } = member.range();
            push_range(buffer, &self.unsorted, start - inside.start..end - inside.start);
            buffer.push(',');
        }
        buffer.pop();
        Ok(())
    }

    /// Rearranges the large objects, after which `buffer` is canonical.
    #[inline]
    pub(super) fn finish(&mut self, buffer: &mut String) {
        if !self.deferred_objects.is_empty() {
            self.deferred_objects.sort_unstable_by_key(|object| object.inside.start);
            let mut sorted = String::with_capacity(buffer.len() + BLOCK_BYTES);
            copy_sorted(buffer, 0..buffer.len(), &self.deferred_objects, &mut sorted);
            *buffer = sorted;
        }
    }
}

fn copy_sorted(
    buffer: &str,
    mut range: Range<usize>,
    mut objects: &[DeferredObject],
    out: &mut String,
) {
    loop {
        objects = &objects[objects.partition_point(|object| object.inside.start <= range.start)..];
        let Some(object) = objects.first().filter(|object| object.inside.start < range.end) else {
            return out.push_str(&buffer[range]);
        };
        out.push_str(&buffer[range.start..object.inside.start]);
        for member in &object.members {
            if member.range().len() > SMALL_OBJECT_BYTES {
                copy_sorted(buffer, member.range(), &objects[1..], out);
            } else {
                push_range(out, buffer, member.range());
            }
            out.push(',');
        }
        out.pop();
        range.start = object.inside.end;
    }
}
