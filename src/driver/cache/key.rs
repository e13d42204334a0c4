//! Builds the digest under which an entry is kept.

/// A hasher in which no two sequences of fields collide.
#[derive(Default)]
pub struct Key(blake3::Hasher);

impl Key {
    /// Appends a field, after its length.
    pub fn add(&mut self, field: impl AsRef<[u8]>) {
        let field = field.as_ref();
        self.0.update(&(field.len() as u64).to_le_bytes());
        self.0.update(field);
    }

    pub fn finish(&self) -> blake3::Hash {
        self.0.finalize()
    }
}
