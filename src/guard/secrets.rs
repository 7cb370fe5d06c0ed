//! Recognises, by name alone, the files that hold keys, passwords and tokens.

use std::path::Path;

use super::args::listed;
use super::paths::{components, glob_matches};

/// Secret wherever these names appear in a row, and so is everything below them.
const LOCATIONS: &str = ".ssh .aws .gnupg .azure .kube .password-store .secrets .config/gcloud .config/op .config/sops \
    library/keychains .local/share/keyrings run/secrets etc/ssl/private .netrc _netrc .npmrc .yarnrc.yml .pypirc \
    .pgpass .my.cnf .htpasswd .git-credentials .vault-token .s3cfg .boto .dockercfg .envrc .dev.vars .env \
    .docker/config.json gh/hosts.yml glab-cli/config.yml .config/hub rclone.conf .m2/settings.xml kubeconfig \
    .cargo/credentials.toml credentials.json credentials.yml credentials.yaml credentials.tfrc.json \
    application_default_credentials.json service-account.json secrets.json secrets.yml secrets.yaml secrets.toml \
    token.json huggingface/token .credentials.json auth.json .claude.json .codex/auth.json opencode/auth.json \
    .gemini/oauth_creds.json mcp-oauth-tokens.json mcp-auth.json .config/github-copilot .copilot/config.json etc/shadow etc/shadow- \
    etc/gshadow etc/master.passwd";

const EXTENSIONS: &str =
    "pem key p12 pfx p8 ppk jks keystore kdbx env token secret tfvars tfstate keychain keychain-db";
const PRIVATE_KEYS: &str = "id_rsa id_dsa id_ecdsa id_ed25519";
const TEMPLATE_EXTENSIONS: &str = "example sample template dist defaults";

/// Whether `path` names a secret. A glob counts when it aims at one (`.env*`, `*.pem`), not when it is just wide (`*`).
pub fn is_secret(path: &Path) -> bool {
    let parts = components(path);
    let Some(name) = parts.last() else {
        return false;
    };
    let in_location = |location: &str| {
        let length = location.split('/').count();
        // Once the first name is aimed at, any glob will do for the rest, as in `.docker/*`.
        let fits = |(index, (known, part)): (usize, (&str, &String))| {
            if index == 0 {
                aims_at(part, known)
            } else {
                glob_matches(part, known)
            }
        };
        parts
            .windows(length)
            .any(|run| location.split('/').zip(run).enumerate().all(fits))
    };
    let is_in_proc = parts.len() > 2 && glob_matches(&parts[0], "proc");
    LOCATIONS.split(' ').any(in_location)
        || is_secret_name(name)
        || name == "environ"
        || is_in_proc && glob_matches(name, "environ")
}

/// Whether `part` is `known`, or a glob that matches it and is not merely wide.
fn aims_at(part: &str, known: &str) -> bool {
    let spelled = part.find(['*', '?', '[']).unwrap_or(usize::MAX);
    (part.starts_with('.') || spelled > 2 || part.trim_matches('*') == known)
        && glob_matches(part, known)
}

fn is_secret_name(name: &str) -> bool {
    let bare = name.trim_end_matches(['*', '~']);
    let extension = bare.rsplit_once('.').map_or("", |(_, extension)| extension);
    if listed(TEMPLATE_EXTENSIONS, extension) || extension == "pub" {
        return false;
    }
    listed(EXTENSIONS, extension)
        || [".env.", ".env-", ".env_", "client_secret", "ssh_host_"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
        || PRIVATE_KEYS
            .split(' ')
            .any(|key| name.starts_with(key) || aims_at(name, key))
        || aims_at(name, "credentials")
}
