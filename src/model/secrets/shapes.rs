//! Secrets that are known by their own form: an issuer's prefix, a place in a URL, a hash of a password.

use std::ops::Range;

use super::looks::{self, is_generated, is_wordy};
use super::values::stands_in;

const PREFIXES: &str = "sk- sk_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- \
    glptt- glsa_ glc_ xoxb- xoxp- xoxa- xoxs- xoxr- xoxe xapp- npm_ hf_ pypi- rubygems_ AIza ya29. GOCSPX- AKIA ASIA \
    dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ SG. key- AGE-SECRET-KEY-1 eyJ lin_api_ ntn_ secret_ sq0atp- \
    sq0csp- PMAK- pul- hvs. hvb. dapi tskey- nfp_ sbp_ sb_secret_ gsk_ xai- r8_ pplx- re_ fo1_ fm2_ dp.st. dp.pt. \
    sntrys_ sntryu_ ATATT ATBB dckr_pat_ NRAK- xkeysib- pscale_ lsv2_ tvly- nvapi- figd_ bkua_ CFPAT- pat- pcsk_ \
    phx_ md5 sl. EAA ops_ SK";
/// These also begin ordinary names.
const WORDLIKE: &str = "secret_ key- re_ pat- ops_ sl. SK EAA dapi npm_ SG.";
const PASSWORD_HASHES: [&str; 9] = [
    "$2a$", "$2b$", "$2y$", "$1$", "$5$", "$6$", "$y$", "$apr1$", "$argon2",
];

pub fn find(text: &str) -> Vec<Range<usize>> {
    let words = looks::runs(text, |byte| {
        byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)
    });
    let mut found: Vec<_> = words
        .filter(|word| word.len() >= 18)
        .filter_map(|word| issued(text, word))
        .collect();
    for (at, mark) in text.match_indices("://") {
        found.extend(in_url(text, at + mark.len()));
    }
    for (at, _) in text.match_indices("@tcp(") {
        let login = looks::start_of_line(text, at)
            .rsplit([' ', '"', '\'', '='])
            .next()
            .unwrap_or_default();
        found.extend(password_of(login, at));
    }
    found.extend(
        text.match_indices('$')
            .filter_map(|(at, _)| password_hash(text, at)),
    );
    found.extend(
        text.match_indices("-----END ")
            .filter_map(|(at, _)| last_row_of_key(text, at)),
    );
    found
}

fn issued(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let whole = text[word.clone()].trim_end_matches('.');
    let token = whole.trim_start_matches(['-', '.']);
    let end = word.start + whole.len();
    let body = PREFIXES
        .split(' ')
        .find_map(|prefix| token.strip_prefix(prefix))?;
    // A short prefix can begin any random text, and a file's name.
    let is_inside = text[..word.start].ends_with(['/', '+']) && token.len() - body.len() < 4;
    let shortest = if looks::is_listed(WORDLIKE, &token[..token.len() - body.len()]) {
        24
    } else {
        16
    };
    let is_secret = is_generated(body)
        || body
            .split(['-', '_', '.'])
            .any(|part| part.len() >= shortest);
    (body.len() >= 16 && is_secret && !is_inside).then_some(end - body.len()..end)
}

/// A password or a key before the host, or the last part of a webhook's address.
fn in_url(text: &str, at: usize) -> Option<Range<usize>> {
    let url = looks::rest_of_line(text, at)
        .split([' ', '"', '\'', '`', '<', '>'])
        .next()?;
    if let Some((login, _)) = url.rsplit_once('@') {
        let user = login.split(':').next()?;
        let is_port = login
            .split([':', '/'])
            .nth(1)
            .is_some_and(|port| port.parse::<u16>().is_ok())
            && login.contains('/');
        if user.len() >= 16 && !user.contains(['/', '.']) && is_generated(user) {
            return Some(at..at + login.len());
        }
        if !user.contains('/') && !is_port {
            return password_of(login, at + login.len());
        }
    }
    let path = url
        .split(['?', '#', ')', ','])
        .next()?
        .trim_end_matches(['/', '.']);
    let is_webhook = [
        "hooks.",
        "webhook",
        "/hooks/",
        "hc-ping.",
        "infura.io",
        "alchemy.com",
    ]
    .iter()
    .any(|mark| path.contains(mark));
    let mut end = at + path.len();
    for part in path.rsplit('/').take(2) {
        if is_webhook && part.len() >= 16 && !part.contains('.') && is_generated(part) {
            return Some(end - part.len()..end);
        }
        end = end.saturating_sub(part.len() + 1);
    }
    None
}

/// Of `user:password`, which ends at `end`.
fn password_of(login: &str, end: usize) -> Option<Range<usize>> {
    let (user, password) = login.split_once(':')?;
    let is_sample = (password == user && is_wordy(user)) || password == "pass";
    (!stands_in(password) && !is_sample && !password.contains("$("))
        .then_some(end - password.len()..end)
}

fn password_hash(text: &str, at: usize) -> Option<Range<usize>> {
    let mark = PASSWORD_HASHES
        .iter()
        .find(|mark| text[at..].starts_with(**mark))?;
    let hash = looks::rest_of_line(text, at)
        .split(|c: char| !c.is_ascii_alphanumeric() && !"$./+=,".contains(c))
        .next()?;
    (hash.len() >= 30).then_some(at + mark.len()..at + hash.len())
}

/// The other rows of a private key are long enough to be seen as random.
fn last_row_of_key(text: &str, end_mark: usize) -> Option<Range<usize>> {
    if !looks::rest_of_line(text, end_mark).contains("PRIVATE KEY") {
        return None;
    }
    let own_row = looks::start_of_line(text, end_mark);
    let above = match own_row.strip_suffix("\\n") {
        Some(_) => &text[..end_mark - 2],
        None => text[..end_mark - own_row.len()].trim_end_matches([' ', '\r', '\n', '│']),
    };
    let row = above
        .rsplit(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c))
        .next()?;
    Some(above.len() - row.len()..above.len())
}
