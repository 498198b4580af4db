use firesteel_core::{Column, Error, Origin, Result};

/// The values of consecutive rows or frames, of which each piece is computed when it is asked for.
pub(super) type Pieces<T> = Box<dyn Iterator<Item = Result<T>>>;

/// The values of a call that are yet to be emitted. Lists of long frames would not fit all at once.
pub(super) struct Results {
    ready: Column,
    later: Pieces<Column>,
    origin: Origin,
}

impl Results {
    pub fn whole(ready: Column) -> Self {
        Self { ready, later: Box::new(std::iter::empty()), origin: Origin::Unknown }
    }

    /// Computes the first piece at once. It is mostly the only one, and frees what it was made from.
    pub fn in_pieces(mut later: Pieces<Column>, origin: Origin) -> Result<Self> {
        Ok(Self { ready: next_piece(&mut later, &origin)?, later, origin })
    }

    /// How many values can be taken now, which is at least one.
    pub fn available(&mut self) -> Result<usize> {
        if self.ready.rows() == 0 {
            self.ready = next_piece(&mut self.later, &self.origin)?;
        }
        Ok(self.ready.rows())
    }

    pub fn take(&mut self, rows: usize) -> Column {
        let taken = self.ready.slice(0, rows);
        self.ready = self.ready.slice(rows, self.ready.rows() - rows);
        taken
    }
}

fn next_piece(pieces: &mut Pieces<Column>, origin: &Origin) -> Result<Column> {
    let piece =
        pieces.next().ok_or_else(|| Error::internal("a window has rows without a value"))?;
    piece.map_err(|error| error.at(origin))
}
