//! Who is who: signing in, people and their grants, keys, and how fast a key may write.

mod keys;
mod people;
mod rate;
mod sign_in;

use std::sync::Arc;

use aicr_store::Store;

pub use self::keys::{Key, KeyInput};
pub use self::people::{GrantInput, User, UserInput, UserQuery};
pub use self::sign_in::OpenIdUser;
pub(crate) use self::sign_in::ensure_agent;

#[derive(Clone)]
pub struct Identity {
    store: Store,
    writes: Arc<rate::Writes>,
    writes_a_minute: u32,
}

impl Identity {
    pub(crate) fn new(store: Store, writes_a_minute: u32) -> Self {
        Self {
            store,
            writes: Arc::default(),
            writes_a_minute,
        }
    }
}
