//! What cannot be rebuilt, besides the vital directories: home's main folders, keys and mounted disks.

use super::args::listed;
use super::paths::{Site, Vital, components, glob_matches, means_everything};

/// Below a home directory.
const PERSONAL: [&str; 40] = [
    "Documents",
    "Desktop",
    "Downloads",
    "Pictures",
    "Photos",
    "Music",
    "Movies",
    "Videos",
    "Library",
    "Projects",
    "src",
    "code",
    "dev",
    "Developer",
    "Development",
    "work",
    "workspace",
    "repos",
    "git",
    "GitHub",
    "Sites",
    "Notes",
    "Mail",
    "Maildir",
    "backup",
    "backups",
    "Dropbox",
    "OneDrive",
    "Nextcloud",
    "Google Drive",
    "iCloud Drive",
    "dotfiles",
    ".dotfiles",
    ".config",
    ".local",
    ".local/share",
    ".thunderbird",
    "Library/Application Support",
    "Library/Mobile Documents",
    "Library/CloudStorage",
];
const KEYS: &str = ".ssh .gnupg .password-store .aws .gnupg/private-keys-v1.d library/keychains .local/share/keyrings \
    .ssh/id_rsa .ssh/id_ed25519 .ssh/id_ecdsa .ssh/id_dsa .ssh/authorized_keys";
/// Without one of these the machine does not start, or lets nobody in.
const SYSTEM_FILES: &str = "etc/passwd etc/shadow etc/group etc/sudoers etc/fstab bin/sh bin/bash usr/bin/bash usr/bin/sudo \
    sbin/init boot/vmlinuz lib/x86_64-linux-gnu/libc.so.6 usr/lib/x86_64-linux-gnu/libc.so.6 lib64/ld-linux-x86-64.so.2";
const SYSTEM_DATA: &str = "etc/ssh etc/pam.d etc/systemd var/lib/dpkg var/lib/rpm var/lib/pacman var/lib/postgresql \
    var/lib/mysql windows";

impl Site<'_> {
    /// What `word` names, or names everything in, that could not be had back.
    pub fn precious(self, word: &str) -> Option<Vital> {
        if let Some(vital) = self.vital(word) {
            return Some(vital);
        }
        let mut target = components(&self.resolve(word));
        while target.pop_if(|part| means_everything(part)).is_some() {}
        let target: Vec<&str> = target.iter().map(String::as_str).collect();
        let home = components(&self.place.home);
        if word.is_empty() {
            return None;
        }
        if target.len() > home.len() && target.iter().zip(&home).all(|(part, home)| part == home) {
            return in_home(&target[home.len()..]);
        }
        by_convention(&target)
    }
}

fn by_convention(target: &[&str]) -> Option<Vital> {
    match target {
        // Windows, as WSL mounts it.
        ["mnt", drive, "users"] if drive.len() == 1 => Some(Vital::AllHomes),
        ["mnt", drive, "users", _] if drive.len() == 1 => Some(Vital::OtherHome),
        ["mnt", drive, rest @ ..] if drive.len() == 1 && !rest.is_empty() => by_convention(rest),
        ["home" | "users", _, rest @ ..] | ["root", rest @ ..] => in_home(rest),
        ["mnt" | "media" | "volumes", name]
            if name.starts_with("tmp") || name.starts_with("ram") =>
        {
            None
        }
        ["mnt" | "media" | "data"]
        | ["mnt" | "media" | "volumes", _]
        | ["media", _, _]
        | ["run", "media", _, _] => Some(Vital::Mounted),
        _ => {
            let named = |list: &'static str| list.split(' ').find(|name| names(target, name));
            named(SYSTEM_DATA)
                .map(Vital::System)
                .or(named(SYSTEM_FILES).map(Vital::SystemFile))
        }
    }
}

fn in_home(target: &[&str]) -> Option<Vital> {
    let is_key_file = matches!(target, [".ssh", name] if listed("pem key", name.rsplit('.').next().unwrap_or(name)));
    if is_key_file || KEYS.split(' ').any(|name| names(target, name)) {
        return Some(Vital::Keys);
    }
    PERSONAL
        .into_iter()
        .find(|name| names(target, &name.to_lowercase()))
        .map(Vital::Personal)
}

fn names(target: &[&str], path: &str) -> bool {
    path.split('/').count() == target.len()
        && target
            .iter()
            .zip(path.split('/'))
            .all(|(glob, part)| glob_matches(glob, part))
}
