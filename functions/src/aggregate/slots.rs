use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::BinaryViewType;
use firesteel_core::Result;
use firesteel_core::rows::bits::nulls_unless;
use firesteel_core::views::{INLINE_BYTES, ViewBuilder, inline_view};

/// A byte string for each group, or none. Short ones lie in their slots, and the others in a buffer.
#[derive(Clone, Default)]
pub(super) struct Slots {
    slots: Vec<Slot>,
    bytes: Vec<u8>,
}

/// A length and then the bytes. With [`IN_BUFFER`], their room there and its start follow instead.
type Slot = [u32; 4];

const IN_BUFFER: u32 = 1 << 31;
const VACANT: Slot = [INLINE_BYTES as u32 + 1, 0, 0, 0];

impl Slots {
    pub fn grow(&mut self, groups: usize) {
        self.slots.resize(groups, VACANT);
    }

    #[inline]
    pub fn get(&self, group: u32) -> Option<&[u8]> {
        let slot @ [length, rest @ ..] = self.slots.get(group as usize)?;
        match length & IN_BUFFER {
            0 => bytemuck::bytes_of(rest).get(..*length as usize),
            _ => Some(&self.bytes[start_of(slot)..][..(length ^ IN_BUFFER) as usize]),
        }
    }

    /// Gives a vacant slot the empty string, and says whether it did.
    #[inline]
    pub fn claim(&mut self, group: u32) -> bool {
        let [length, ..] = &mut self.slots[group as usize];
        let was_vacant = *length == VACANT[0];
        *length = if was_vacant { 0 } else { *length };
        was_vacant
    }

    pub fn vacate(&mut self, group: u32) {
        self.slots[group as usize] = VACANT;
    }

    /// A value that outgrows its room moves to twice that, so it never wastes more than it has.
    #[inline]
    pub fn set(&mut self, group: u32, value: &[u8]) {
        let (slot, length) = (&mut self.slots[group as usize], value.len() as u32);
        let room = if slot[0] & IN_BUFFER == 0 { 0 } else { slot[1] };
        if room == 0 && value.len() <= INLINE_BYTES {
            *slot = bytemuck::cast(inline_view(value));
            return;
        } else if length > room {
            let (start, room) = (self.bytes.len() as u64, length.max(room.saturating_mul(2)));
            *slot = [0, room, start as u32, (start >> 32) as u32];
            self.bytes.resize(start as usize + room as usize, 0);
        }
        slot[0] = length | IN_BUFFER;
        self.bytes[start_of(slot)..][..value.len()].copy_from_slice(value);
    }

    pub fn all(&self, groups: usize) -> impl Iterator<Item = Option<&[u8]>> {
        (0..groups as u32).map(|group| self.get(group))
    }

    /// The values of so many `groups`, as binary ones.
    pub fn to_array(&self, groups: usize) -> Result<ArrayRef> {
        let mut views = ViewBuilder::<BinaryViewType>::new(groups, &[]);
        let valid = BooleanBuffer::collect_bool(groups, |group| {
            let value = self.get(group as u32);
            views.push(value.unwrap_or_default());
            value.is_some()
        });
        views.finish(nulls_unless(valid))
    }

    pub fn size(&self) -> usize {
        size_of_val(&self.slots[..]) + self.bytes.len()
    }
}

#[inline]
fn start_of(&[_, _, low, high]: &Slot) -> usize {
    (u64::from(high) << 32 | u64::from(low)) as usize
}
