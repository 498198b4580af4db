use firesteel_encoders::Origin;

/// What is still known of a user's closure once its type is erased. It lets another process of the
/// same program make the closure again, if it captures nothing.
#[derive(Clone, Debug)]
pub struct Provenance {
    /// The address of the function that takes the closure and erases its type.
    pub constructor: usize,
    /// How many bytes the closure captures.
    pub size: usize,
    /// Where it was written.
    pub origin: Origin,
}

impl Provenance {
    /// Describes a closure of type `F`, which `constructor` erases.
    pub fn new<F, Erased>(constructor: fn(F) -> Erased, origin: Origin) -> Self {
        Self { constructor: constructor as usize, size: size_of::<F>(), origin }
    }
}
