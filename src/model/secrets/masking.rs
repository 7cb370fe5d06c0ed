//! How much is hidden.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Masking {
    #[default]
    Text,
    /// A command or an edit that is to be approved. What may be a name or code is left.
    Approval,
    /// Only the values that are known.
    Known,
    /// The owner has asked to see it, so only the bot token is hidden.
    Revealed,
}
