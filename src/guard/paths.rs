//! What a path means, by its name alone: where it leads, and whether that is a vital directory or a disk.

use std::path::{Component, Path, PathBuf};

use super::args::listed;
use super::markers::{FILE_HOLDING, UNKNOWN};
use super::place::Place;

const MAX_PATH_BYTES: usize = 4096;

/// In lower case, since macOS ignores case.
const SYSTEM_DIRECTORIES: &str = "bin boot boot/efi boot/grub dev etc lib lib32 lib64 libx32 lib/modules lib/systemd \
    lib/x86_64-linux-gnu nix nix/store opt proc run sbin snap srv sys usr usr/bin usr/sbin usr/lib usr/lib32 usr/lib64 \
    usr/libexec usr/share usr/include usr/local usr/lib/x86_64-linux-gnu var var/lib var/db applications library \
    system system/library system/applications system/volumes system/volumes/data volumes private private/etc \
    private/var";
const HOME_PARENTS: &str = "home users";

const DISK_PREFIXES: &str =
    "sd hd vd xvd nvme mmcblk md dm- disk rdisk nbd rbd mtd ada nda da root bcache pmem";
/// Any other directory in /dev is `mapper`, `disk` or a volume group.
const DISKLESS_DEVICE_DIRECTORIES: &str =
    "fd pts shm tcp udp input snd dri bus usb net serial mqueue hugepages v4l loop";

/// A directory that the user or the machine cannot do without.
#[derive(Clone, Copy, PartialEq)]
pub enum Vital {
    Root,
    OwnHome,
    OtherHome,
    AllHomes,
    System(&'static str),
    SystemFile(&'static str),
    Personal(&'static str),
    Keys,
    Mounted,
}

impl Vital {
    pub fn describe(self) -> String {
        match self {
            Self::Root => "everything on this machine".into(),
            Self::OwnHome => "your home directory".into(),
            Self::OtherHome => "a user's home directory".into(),
            Self::AllHomes => "every user's home directory".into(),
            Self::System(name) => format!("the system directory /{name}"),
            Self::SystemFile(name) => format!("the system file /{name}"),
            Self::Personal(name) => format!("your {name} folder"),
            Self::Keys => "your keys".into(),
            Self::Mounted => "all that is on a mounted disk".into(),
        }
    }
}

/// Where one command runs: the pane's place, after any `cd`.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub cwd: &'a Path,
    pub place: &'a Place,
    /// Set inside a container.
    pub mounts: Option<&'a [Mount]>,
}

#[derive(Clone)]
pub struct Mount {
    pub inside: PathBuf,
    pub host: PathBuf,
}

impl Site<'_> {
    /// The path on this machine.
    pub fn resolve(self, word: &str) -> PathBuf {
        let path = normalize(self.cwd, Path::new(word));
        let Some(mounts) = self.mounts.filter(|_| !path.starts_with("/dev")) else {
            return path;
        };
        let below = mounts
            .iter()
            .filter_map(|mount| Some((mount, path.strip_prefix(&mount.inside).ok()?)));
        if let Some((mount, rest)) = below.min_by_key(|(_, rest)| rest.as_os_str().len()) {
            return normalize(&mount.host, rest);
        }
        // What takes in a mount point takes in all that is mounted there.
        let pattern = components(&path);
        let is_taken_in = |mount: &&Mount| {
            let inside = components(&mount.inside);
            inside.len() >= pattern.len()
                && pattern
                    .iter()
                    .zip(&inside)
                    .all(|(glob, part)| glob_matches(glob, part))
        };
        let nearest_root = mounts
            .iter()
            .filter(is_taken_in)
            .min_by_key(|mount| mount.host.as_os_str().len());
        nearest_root.map_or_else(
            || format!("/tmp/{UNKNOWN}").into(),
            |mount| mount.host.clone(),
        )
    }

    /// The vital directory that `word` names, or names everything in.
    pub fn vital(self, word: &str) -> Option<Vital> {
        if word.is_empty() {
            return None;
        }
        let mut target = components(&self.resolve(word));
        let home = components(&self.place.home);
        while target.pop_if(|part| means_everything(part)).is_some() {}
        let leads_to = |parts: &mut dyn Iterator<Item = &str>| {
            target
                .iter()
                .all(|pattern| parts.next().is_some_and(|part| glob_matches(pattern, part)))
        };
        let names = |directory: &&str| {
            directory.bytes().filter(|&byte| byte == b'/').count() + 1 == target.len()
                && leads_to(&mut directory.split('/'))
        };
        let in_homes = |parent: &str| {
            HOME_PARENTS
                .split(' ')
                .any(|name| glob_matches(parent, name))
        };
        let is_person = |user: &str| !user.contains('*') && user != "linuxbrew";
        match target.as_slice() {
            [] => Some(Vital::Root),
            _ if target.len() == home.len() && leads_to(&mut home.iter().map(String::as_str)) => {
                Some(Vital::OwnHome)
            }
            [parent] if in_homes(parent) => Some(Vital::AllHomes),
            [name] if glob_matches(name, "root") => Some(Vital::OtherHome),
            [parent, user] if listed(HOME_PARENTS, parent) && is_person(user) => {
                Some(Vital::OtherHome)
            }
            // A temporary home does not make /tmp precious.
            _ => SYSTEM_DIRECTORIES
                .split(' ')
                .find(names)
                .map(Vital::System)
                .or_else(|| {
                    let above_home = !is_temporary(&self.place.home)
                        && leads_to(&mut home.iter().map(String::as_str));
                    above_home.then_some(Vital::OwnHome)
                }),
        }
    }

    pub fn is_disk(self, word: &str) -> bool {
        match components(&self.resolve(word)).as_slice() {
            [dev, name] if dev == "dev" => {
                name.starts_with([UNKNOWN, '*', '[', '?'])
                    || DISK_PREFIXES.split(' ').any(|p| name.starts_with(p))
            }
            [dev, directory, ..] if dev == "dev" => !listed(DISKLESS_DEVICE_DIRECTORIES, directory),
            _ => false,
        }
    }

    /// Whether `word` is a file of the system's, rather than of a user, a project or a device.
    pub fn is_system_file(self, word: &str) -> bool {
        let path = self.resolve(word);
        let in_system = components(&path)
            .first()
            .is_some_and(|top| top != "dev" && listed(SYSTEM_DIRECTORIES, top));
        in_system
            && !is_temporary(&path)
            && !path.starts_with(&self.place.home)
            && !self.is_in_project(&path)
    }

    /// Whether `path` is strictly inside the pane's directory, and that is not home or a system directory.
    pub fn is_in_project(self, path: &Path) -> bool {
        let project = &self.place.cwd;
        path.starts_with(project)
            && path != project
            && self.vital(&project.to_string_lossy()).is_none()
    }
}

pub fn is_temporary(path: &Path) -> bool {
    [
        "/tmp",
        "/var/tmp",
        "/var/folders",
        "/private/tmp",
        "/private/var/folders",
    ]
    .iter()
    .any(|tmp| path.starts_with(tmp))
}

/// Joins `path` to `base` and removes `.` and `..`.
pub fn normalize(base: &Path, path: &Path) -> PathBuf {
    let mut result = base.to_path_buf();
    for component in path.components() {
        // An unknown part may be any number of directories deep, so there is no climbing out of it.
        let is_known = || {
            !result
                .file_name()
                .is_some_and(|name| name.to_string_lossy().contains(UNKNOWN))
        };
        match component {
            Component::CurDir => {}
            Component::ParentDir if is_known() => drop(result.pop()),
            Component::ParentDir => result.push(UNKNOWN.to_string()),
            other => result.push(other),
        }
    }
    result
}

/// The names along `path`, in lower case.
pub fn components(path: &Path) -> Vec<String> {
    path.to_string_lossy()
        .split('/')
        .filter(|part| !part.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// The parts of an argument that could name a file: itself, and what follows `--opt=`, `-o`, `REV:` or `@`.
pub fn names_in(word: &str) -> impl Iterator<Item = &str> {
    let attached = word
        .get(2..)
        .filter(|rest| word.starts_with('-') && !rest.contains('=') && rest.contains(['/', '.']));
    let after = |mark| word.split_once(mark).map(|(_, rest)| rest);
    let after_colon = word
        .rsplit_once(':')
        .map(|(_, rest)| rest)
        .filter(|r| !r.starts_with("//") || word.contains("file:"));
    let could_be_path = word.len() <= MAX_PATH_BYTES && !word.contains(['\n', FILE_HOLDING]);
    [
        Some(word).filter(|word| !word.starts_with('-')),
        attached,
        after('='),
        after('@'),
        after_colon,
    ]
    .into_iter()
    .flatten()
    .filter(move |name| could_be_path && !name.is_empty())
}

/// Whether a glob selects all visible or all hidden names. A lone `!` is what the tokens leave of `!(keep)`.
pub fn means_everything(glob: &str) -> bool {
    let is_wild =
        || glob.contains('*') && simplify(glob).iter().all(|c| matches!(c, '*' | '?' | '.'));
    glob == "!" || is_wild()
}

/// Errs towards a match: a bracket expression stands for any one character.
pub fn glob_matches(glob: &str, name: &str) -> bool {
    if !glob.contains(['*', '?', '[']) {
        return glob == name;
    }
    let name: Vec<char> = name.chars().collect();
    // Whether the glob so far matches the first `n` characters, for every `n`.
    let mut matched: Vec<bool> = (0..=name.len()).map(|n| n == 0).collect();
    for wanted in simplify(glob) {
        let Some(shortest) = matched.iter().position(|&matches| matches) else {
            return false;
        };
        if wanted == '*' {
            matched[shortest..].fill(true);
        } else {
            (0..name.len())
                .rev()
                .for_each(|n| matched[n + 1] = matched[n] && (wanted == '?' || wanted == name[n]));
            matched[0] = false;
        }
    }
    matched[name.len()]
}

/// The characters of `glob`, with `?` for each bracket expression.
fn simplify(glob: &str) -> Vec<char> {
    let mut chars = glob.chars();
    std::iter::from_fn(|| match chars.next()? {
        '[' => Some(chars.find(|&c| c == ']').map_or('[', |_| '?')),
        c => Some(c),
    })
    .collect()
}
