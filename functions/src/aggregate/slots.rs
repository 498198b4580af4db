/// A byte string for each group, or none, all in one buffer.
#[derive(Clone, Default)]
pub(super) struct Slots {
    slots: Vec<Slot>,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Slot {
    start: usize,
    length: u32,
    room: u32,
}

const VACANT: u32 = u32::MAX;

impl Slots {
    pub fn grow(&mut self, groups: usize) {
        self.slots.resize(groups, Slot { start: 0, length: VACANT, room: 0 });
    }

    #[inline]
    pub fn get(&self, group: u32) -> Option<&[u8]> {
        let slot = self.slots.get(group as usize).filter(|slot| slot.length != VACANT)?;
        Some(&self.bytes[slot.start..][..slot.length as usize])
    }

    /// Gives a vacant slot the empty string, and says whether it did.
    #[inline]
    pub fn claim(&mut self, group: u32) -> bool {
        let slot = &mut self.slots[group as usize];
        let was_vacant = slot.length == VACANT;
        if was_vacant {
            slot.length = 0;
        }
        was_vacant
    }

    /// A slot that is too small moves to twice the room, so it never wastes more than it has.
    #[inline]
    pub fn set(&mut self, group: u32, value: &[u8]) {
        let slot = &mut self.slots[group as usize];
        slot.length = value.len() as u32;
        if slot.length > slot.room {
            (slot.start, slot.room) =
                (self.bytes.len(), slot.length.max(slot.room.saturating_mul(2)));
            self.bytes.resize(slot.start + slot.room as usize, 0);
        }
        self.bytes[slot.start..][..value.len()].copy_from_slice(value);
    }

    pub fn all(&self, groups: usize) -> impl Iterator<Item = Option<&[u8]>> {
        (0..groups as u32).map(|group| self.get(group))
    }

    pub fn size(&self) -> usize {
        size_of_val(&self.slots[..]) + self.bytes.len()
    }
}
