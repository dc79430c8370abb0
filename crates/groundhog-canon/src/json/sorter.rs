//! Sorting members, with a memory: most objects have the same names as an earlier one.
//!
//! A remembered order is only a guess. It is used once it is seen to make the names rise strictly,
//! so nothing that came before can change a result, and a wrong guess costs one pass.

use std::ops::RangeInclusive;

use super::member::Member;

/// Fewer members are sorted as fast as an order is checked, and more have no one-byte index.
const CACHED_MEMBERS: RangeInclusive<usize> = 8..=256;
const SLOT_BITS: u32 = 8;

#[derive(Debug, Default)]
pub(super) struct Sorter {
    /// The indices of an object's members in sorted order, under a hash of their ranks.
    orders: Vec<Vec<u8>>,
    unsorted: Vec<Member>,
}

impl Sorter {
    /// Sorts `members`, and returns one whose name is repeated, if there is any.
    #[inline]
    pub(super) fn sort(&mut self, members: &mut [Member], buffer: &str) -> Option<Member> {
        if !CACHED_MEMBERS.contains(&members.len()) {
            members.sort_unstable_by(|left, right| left.compare(right, buffer));
        } else if self.sort_from_cache(members, buffer) {
            return None;
        }
        members
            .windows(2)
            .find(|pair| pair[0].compare(&pair[1], buffer).is_eq())
            .map(|pair| pair[0])
    }

    /// Sorts `members`, and returns whether the guess was right, which shows them to be distinct.
    fn sort_from_cache(&mut self, members: &mut [Member], buffer: &str) -> bool {
        self.orders.resize_with(1 << SLOT_BITS, Vec::new);
        let order = &mut self.orders[slot(members)];
        self.unsorted.clear();
        self.unsorted.extend_from_slice(members);
        let member = |index: &u8| &self.unsorted[usize::from(*index)];
        let compare = |left: &u8, right: &u8| member(left).compare(member(right), buffer);
        let is_right = order.len() == members.len()
            && order.is_sorted_by(|left, right| compare(left, right).is_lt());
        if !is_right {
            order.clear();
            order.extend((0..=u8::MAX).take(members.len()));
            order.sort_unstable_by(compare);
        }
        members.iter_mut().zip(order).for_each(|(place, index)| *place = *member(index));
        is_right
    }
}

fn slot(members: &[Member]) -> usize {
    let mixed = members.iter().fold(0_u64, |mixed, member| mixed.rotate_left(5) ^ member.rank);
    (mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - SLOT_BITS)) as usize
}
