//! Who is who: signing in, people and their grants, keys, and how fast a key may write.

mod built_in;
mod grants;
mod hash;
mod keys;
mod linking;
mod login;
mod open_id;
mod people;
mod rate;
mod sign_in;
mod spaces;

use std::sync::Arc;

use aicr_store::Store;

pub(crate) use self::built_in::ensure_agent;
pub use self::grants::GrantInput;
pub use self::keys::{Key, KeyInput};
pub use self::open_id::OpenIdUser;
pub(crate) use self::open_id::login_suffix;
pub use self::people::{User, UserInput, UserQuery};
use self::rate::WriteRate;

#[derive(Clone)]
pub struct Identity {
    store: Store,
    write_rate: Arc<WriteRate>,
}

impl Identity {
    pub(crate) fn new(store: Store, writes_a_minute: u32) -> Self {
        Self {
            store,
            write_rate: Arc::new(WriteRate::new(writes_a_minute)),
        }
    }
}
