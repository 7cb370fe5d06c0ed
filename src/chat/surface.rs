//! Where the owner is speaking from.

use super::lane::Lane;
use super::post::Post;
use super::vault::Vault;
use crate::control::Machine;
use crate::model::{Caller, Result};
use crate::state::ChatFiles;

/// One message or tap of the owner's, while it is dealt with.
pub struct Chat<'a> {
    pub machine: &'a dyn Machine,
    pub caller: Caller,
    pub files: &'a ChatFiles,
    pub surface: &'a dyn Surface,
    /// The console is at the desk, and has none.
    pub vault: Option<&'a dyn Vault>,
}

/// Lets a text's receipts find their way back.
pub struct Sender {
    /// The same if the same message is dealt with again.
    pub key: String,
    pub origin: serde_json::Value,
}

pub trait Surface {
    fn post(&self, post: Post);

    /// Puts this in place of the message whose button was tapped.
    fn replace(&self, post: Post) {
        self.post(post);
    }

    /// A passing remark on a tap.
    fn toast(&self, text: &str) {
        self.post(Post::new(text));
    }

    /// To the owner alone, if others can read along here.
    fn post_privately(&self, post: Post) {
        self.post(post);
    }

    /// Whether a card that is posted here is kept up to date, and followed by its file.
    fn keeps_cards(&self) -> bool {
        false
    }

    fn is_private(&self) -> bool {
        true
    }

    /// Takes the owner's message out of the history, and says whether that worked.
    fn erase_input(&self) -> bool {
        true
    }

    /// Returns once all that came earlier in this lane is done. Other lanes go on meanwhile.
    fn take_turn(&self, _lane: Lane) {}

    /// Called before anything that must not happen twice. After a crash the owner is shown `quote`.
    fn commit(&self, _quote: &str) -> Result<()> {
        Ok(())
    }

    /// `None` if nobody would pass receipts on, so that text is typed while the owner waits.
    fn sender(&self) -> Option<Sender> {
        None
    }
}
