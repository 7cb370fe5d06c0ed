//! The passphrase's hash.

use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use crate::model::{Failure, Result, random_hex};

const ROUNDS: u32 = 600_000;

const SHORTEST: usize = 6;

/// PBKDF2-HMAC-SHA256.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hash {
    rounds: u32,
    salt: String,
    key: String,
}

impl Hash {
    pub fn new(passphrase: &str) -> Result<Self> {
        if passphrase.trim().chars().count() < SHORTEST {
            return Failure::Usage
                .err(format!("a passphrase needs at least {SHORTEST} characters"));
        }
        let salt = random_hex(16)?;
        Ok(Self {
            rounds: ROUNDS,
            key: derive(passphrase, &salt, ROUNDS),
            salt,
        })
    }

    pub fn matches(&self, passphrase: &str) -> bool {
        derive(passphrase, &self.salt, self.rounds)
            .as_bytes()
            .ct_eq(self.key.as_bytes())
            .into()
    }
}

/// Telegram trims messages, so the desk must too.
fn derive(passphrase: &str, salt: &str, rounds: u32) -> String {
    let mut key = [0; 32];
    pbkdf2::pbkdf2_hmac::<sha2::Sha256>(
        passphrase.trim().as_bytes(),
        salt.as_bytes(),
        rounds,
        &mut key,
    );
    hex::encode(key)
}

/// Where the hash is kept.
pub trait Vault {
    /// An error means that one is set and cannot be read.
    fn passphrase(&self) -> Result<Option<Hash>>;
    fn set_passphrase(&self, hash: &Hash) -> Result<()>;
}
