//! How much of a model's context each part of a prompt may take.

/// Low for code, so that estimates err on the safe side.
pub(crate) const BYTES_PER_TOKEN: usize = 3;
/// Larger batches save little and are read less carefully.
pub(crate) const BATCH_BYTES: usize = 80_000;
pub(crate) const MAX_CRITERIA: usize = 40;
/// For thinking and answer together, at the first try.
const OUTPUT_TOKENS: usize = 32_000;

/// How a model's context is shared out. The sizes are in bytes unless they say otherwise.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sizes {
    pub context_tokens: usize,
    pub output_tokens: usize,
    /// All that a conversation may send.
    pub prompt: usize,
    pub criteria: usize,
    pub description: usize,
    /// For the guides, and again for the commit messages.
    pub background: usize,
    pub batch: usize,
}

impl Sizes {
    /// `None` if the instructions alone leave no room to work in.
    pub fn new(context_tokens: usize, instruction_bytes: usize) -> Option<Self> {
        let output_tokens = (context_tokens / 4).min(OUTPUT_TOKENS);
        let prompt = (context_tokens - output_tokens) * BYTES_PER_TOKEN;
        let room = prompt
            .checked_sub(instruction_bytes)
            .filter(|room| *room >= 1_000)?;
        // What remains is for tool results.
        Some(Self {
            context_tokens,
            output_tokens,
            prompt,
            criteria: (room / 4).min(40_000),
            description: (room / 8).min(66_000),
            background: room / 30,
            batch: (room / 2).min(BATCH_BYTES),
        })
    }
}
