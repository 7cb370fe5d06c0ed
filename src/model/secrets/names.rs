//! What a name says of its value.

use super::looks::is_listed;

/// How a value must look to be taken for the secret that its name promises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// People choose these, so even a word can be one.
    Password,
    Token,
    /// The name has harmless uses too, so only a long generated value counts.
    Maybe,
}

const PASSWORDS: [&str; 8] = [
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "secret",
    "requirepass",
    "masterauth",
    "passwort",
];
const SHORT_PASSWORDS: &str =
    "pass pwd pw psk pin mnemonic identified passwords sshpass rootpw bindpw storepass keypass";
const TOKENS: [&str; 7] = [
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authkey",
    "credential",
];
const SHORT_TOKENS: &str =
    "auth authorization bearer credentials creds jwt pat otp pepper secrets tokens";
const MAYBES: &str = "key keys salt sig signature session sessionid sessid sid jsessionid phpsessid cookie seed hmac license dsn webhook";
/// They can follow a secret's name, as in `SECRET_KEY_BASE` and `token_prod`.
const QUALIFIERS: &str = "base data string value prod production dev test staging live old new b hex txt raw \
    plain encoded confirmation primary secondary v";
const BEFORE_SECRET_KEY: &str = "api access private secret master license encryption signing account auth app \
    application client subscription service admin shared preshared write deploy unseal recovery";
const BEFORE_PUBLIC: &str = "public pub publishable idempotency cache sort partition primary foreign site host page \
    rsa dsa eddsa ecdsa gpg pgp next continuation pagination object row";
/// Their values are random, and no secret.
const PUBLIC: &str = "id ids uid uuid guid hash checksum sum digest etag nonce fingerprint commit sha revision rev \
    version cursor integrity trace public pubkey address name filename file path dir tag slug ref branch image \
    container pod boundary cid";

/// The name without its last word, and that word in lower case.
fn split_last(name: &str) -> (&str, String) {
    let name = name.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    let mut rest = name.trim_end_matches(|c: char| c.is_ascii_lowercase());
    if rest.len() == name.len() {
        rest = name.trim_end_matches(|c: char| c.is_ascii_uppercase());
    } else {
        rest = rest
            .strip_suffix(|c: char| c.is_ascii_uppercase())
            .unwrap_or(rest);
    }
    (rest, name[rest.len()..].to_ascii_lowercase())
}

pub fn last_word(name: &str) -> String {
    split_last(name).1
}

pub fn kind_of(name: &str) -> Option<Kind> {
    if name.len() > 100 || matches!(name, "PWD" | "PASS" | "pwd") {
        return None;
    }
    let (mut rest, mut word) = split_last(name);
    while !rest.is_empty() && is_listed(QUALIFIERS, &word) {
        (rest, word) = split_last(rest);
    }
    let follows = |list: &str| is_listed(list, &last_word(rest));
    if PASSWORDS.iter().any(|ending| word.ends_with(ending)) || is_listed(SHORT_PASSWORDS, &word) {
        return Some(Kind::Password);
    }
    if TOKENS.iter().any(|ending| word.ends_with(ending)) || is_listed(SHORT_TOKENS, &word) {
        return (!follows(BEFORE_PUBLIC)).then_some(Kind::Token);
    }
    match word.as_str() {
        "key" if follows(BEFORE_SECRET_KEY) => Some(Kind::Token),
        "key" if follows(BEFORE_PUBLIC) => None,
        "id" if follows("secret session") => Some(Kind::Maybe),
        _ => is_listed(MAYBES, &word).then_some(Kind::Maybe),
    }
}

pub fn is_public(name: &str) -> bool {
    let (rest, word) = split_last(name);
    let is_public_kind =
        is_listed("key token", &word) && is_listed(BEFORE_PUBLIC, &last_word(rest));
    is_public_kind || (is_listed(PUBLIC, &word) && kind_of(name).is_none())
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)
}

/// Whether any word of the text is a secret's name.
pub fn is_mentioned(text: &str) -> bool {
    super::looks::runs(text, is_name_byte).any(|name| kind_of(&text[name]).is_some())
}
