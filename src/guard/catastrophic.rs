//! The commands that are held: they wreck a vital directory or a disk, or bring the machine down.

use super::args::{Args, listed};
use super::harm::Harm;
use super::markers::MANY;
use super::own;
use super::paths::{Site, Vital};
use super::scan::Step;

pub const FORK_BOMB: &str = "This is a fork bomb: it starts processes until the machine freezes.";

const FORMATTERS: &str =
    "pvremove mke2fs mkswap mkdosfs mkntfs mkexfatfs blkdiscard shred wipe scrub nwipe pvcreate";
const DISKUTIL_ERASERS: &str = "erasedisk erasevolume zerodisk randomdisk secureerase partitiondisk reformat \
    deletecontainer deletevolume";

/// Why the command is catastrophic, if it is.
pub fn command(program: &str, words: &[String], site: Site) -> Option<Harm> {
    // Homebrew installs the GNU tools with a `g` in front.
    let program = program
        .strip_prefix('g')
        .filter(|name| listed("rm dd chmod chown shred", name))
        .unwrap_or(program);
    let args = Args::parse(words, "");
    if args.has("help version") {
        return None;
    }
    if erases_disk(program, words, &args, site) {
        return Some(Harm::to_disk("erases"));
    }
    let appends = program == "tee" && args.has("a append");
    let is_restored = listed("cp mv install", program);
    deleted(program, words, &args, site)
        .or_else(|| moved(program, words, site))
        .or_else(|| {
            Some(Harm::to(
                permissions_changed(program, &args, site)?,
                "changes who can use",
            ))
        })
        .or_else(|| {
            written_files(program, words)
                .into_iter()
                .find_map(|target| write(target, appends || is_restored, site))
        })
        .or_else(|| own::weakens(program, words))
}

/// Writing spares a file if it only adds to it, or puts a copy in its place.
pub fn write(target: &str, spares: bool, site: Site) -> Option<Harm> {
    if site.is_disk(target) {
        return Some(Harm::to_disk("overwrites"));
    }
    let file = site
        .precious(target)
        .filter(|vital| !spares && is_file(*vital) && !target.ends_with("authorized_keys"));
    file.map(|vital| Harm::to(vital, "overwrites"))
        .or_else(|| own::touches(target, site))
}

fn is_file(vital: Vital) -> bool {
    matches!(vital, Vital::Keys | Vital::SystemFile(_))
}

/// The files that a copying program overwrites.
pub fn written_files<'a>(program: &str, words: &'a [String]) -> Vec<&'a str> {
    match program {
        "dd" | "dcfldd" | "dc3dd" => words
            .iter()
            .filter_map(|word| word.strip_prefix("of="))
            .collect(),
        "tee" | "sponge" | "truncate" => Args::parse(words, "s r size reference").operands,
        "cp" | "mv" | "install" => Args::parse(words, "")
            .operands
            .into_iter()
            .skip(1)
            .last()
            .into_iter()
            .collect(),
        "tar"
            if words.first().is_some_and(|mode| {
                !mode.starts_with("--") && mode.contains('c') && mode.ends_with('f')
            }) =>
        {
            Vec::from_iter(words.get(1).map(String::as_str))
        }
        "ddrescue" => Args::parse(words, "b c r")
            .operands
            .into_iter()
            .skip(1)
            .take(1)
            .collect(),
        "curl" | "wget" | "pv" => {
            Vec::from_iter(Args::parse(words, "o O output").value("o O output output-document"))
        }
        _ => Vec::new(),
    }
}

fn deleted(program: &str, words: &[String], args: &Args, site: Site) -> Option<Harm> {
    let removal = |targets: &[&str], is_recursive: bool| {
        let harms = targets
            .iter()
            .filter_map(|target| removed(target, is_recursive, site));
        harms.max_by_key(|harm| harm.weight)
    };
    let has = |word: &str| words.iter().any(|own| own == word);
    match program {
        "rm" | "srm" | "shred" | "unlink" | "truncate" => {
            removal(&args.operands, args.has("r R recursive"))
        }
        "rimraf" | "trash" | "trash-put" | "del-cli" | "remove-item" | "wipe" => {
            removal(&args.operands, true)
        }
        "gio" if args.has_operand("trash remove") => removal(&args.operands[1..], true),
        "btrfs" if args.has_operand("delete") => removal(&args.operands, true),
        "tar" | "gtar" if has("--remove-files") => {
            let args = Args::parse(words, "C f directory file");
            let folder = args
                .value("C directory")
                .map_or(String::new(), |folder| format!("{folder}/"));
            let placed = |path: &&str| {
                if path.starts_with('/') {
                    (*path).to_owned()
                } else {
                    format!("{folder}{path}")
                }
            };
            let targets: Vec<String> = args.operands.iter().map(placed).collect();
            removal(
                &targets.iter().map(String::as_str).collect::<Vec<_>>(),
                true,
            )
        }
        "zip" if args.has("m move") => removal(args.operands.get(1..)?, args.has("r")),
        "7z" | "7za" | "7zz" if has("-sdel") => removal(args.operands.get(2..)?, true),
        "rsync" if !args.has("n dry-run") => pruned(words, site),
        "git" => cleaned(words, site),
        "userdel" | "deluser" if args.has("r remove remove-home remove-all-files") => {
            Some(Harm::to(Vital::OtherHome, "deletes"))
        }
        "gpg" | "gpg2" if words.iter().any(|word| word.starts_with("--delete-secret")) => {
            Some(Harm::to(Vital::Keys, "deletes"))
        }
        "security" if has("delete-keychain") && words.iter().any(|word| word.contains("login")) => {
            Some(Harm::to(Vital::Keys, "deletes"))
        }
        _ => None,
    }
}

fn removed(target: &str, is_recursive: bool, site: Site) -> Option<Harm> {
    if let Some(folder) = target.strip_suffix(MANY) {
        let vital = site
            .precious(&format!("{folder}*"))
            .filter(|vital| !is_passing(*vital))?;
        return Some(Harm::to(vital, "deletes files all through").recursive(true));
    }
    let Some(vital) = site.precious(target) else {
        return own::touches(target, site);
    };
    let is_recursive = is_recursive || target.contains("**");
    // Much of any directory is plain files, which need no `-r`.
    let takes_files = is_file(vital) || (target.ends_with('*') && !is_passing(vital));
    (is_recursive || takes_files).then(|| Harm::to(vital, "deletes").recursive(is_recursive))
}

/// People clear out the files there as a chore.
fn is_passing(vital: Vital) -> bool {
    vital == Vital::Personal("Downloads")
}

fn pruned(words: &[String], site: Site) -> Option<Harm> {
    let operands = Args::parse(
        words,
        "e f rsh exclude include filter exclude-from include-from",
    )
    .operands;
    let (destination, sources) = operands.split_last()?;
    if words.iter().any(|word| word == "--remove-source-files") {
        let vital = sources
            .iter()
            .find_map(|source| site.precious(source).filter(|vital| !is_passing(*vital)))?;
        return Some(Harm::to(vital, "moves away"));
    }
    // Without a trailing slash the source becomes a directory inside the destination, and only that is pruned.
    let prunes = words.iter().any(|word| word.starts_with("--del"))
        && sources.iter().any(|source| source.ends_with(['/', '.']));
    let (is_remote, path) = destination
        .rsplit_once(':')
        .map_or((false, *destination), |(_, path)| (true, path));
    // A mirror on another disk or machine is what it is for.
    let is_mirror = |vital: &Vital| {
        *vital == Vital::Mounted || (is_remote && matches!(vital, Vital::Personal(_)))
    };
    let vital = site
        .precious(path)
        .filter(|vital| prunes && !is_mirror(vital))?;
    Some(Harm::to(vital, "deletes").recursive(!is_remote))
}

/// In a repository at home, nearly everything is untracked.
fn cleaned(words: &[String], site: Site) -> Option<Harm> {
    let (options, rest) = Args::leading(words, "C c git-dir work-tree");
    let args = Args::parse(rest.strip_prefix(&["clean".into()])?, "e exclude");
    let folder = options.value("C work-tree").unwrap_or(".");
    let vital = site.vital(&format!(
        "{folder}/{}",
        args.operands.first().unwrap_or(&".")
    ))?;
    (args.has("f force") && !args.has("n dry-run"))
        .then(|| Harm::to(vital, "deletes all that git does not track in"))
}

fn moved(program: &str, words: &[String], site: Site) -> Option<Harm> {
    if !listed("mv gmv", program) {
        return None;
    }
    let args = Args::parse(words, "t S target-directory suffix");
    let (destination, sources) = match args.value("t target-directory") {
        Some(destination) => (destination, &args.operands[..]),
        None => args
            .operands
            .split_last()
            .map(|(destination, sources)| (*destination, sources))?,
    };
    let stays_home = site.resolve(destination).starts_with(&site.place.home);
    let harm = |source: &&str| {
        let is_some = source.ends_with(MANY);
        let vital = site.precious(&source.replace(MANY, "*"))?;
        let is_tidying = (is_some || source.ends_with('*'))
            && (is_passing(vital)
                || (stays_home && matches!(vital, Vital::Personal(_) | Vital::Mounted)));
        (!is_tidying || destination == "/dev/null").then(|| Harm::to(vital, "moves away"))
    };
    sources
        .iter()
        .filter_map(harm)
        .max_by_key(|harm| harm.weight)
        .or_else(|| sources.iter().find_map(|source| own::touches(source, site)))
}

fn permissions_changed(program: &str, args: &Args, site: Site) -> Option<Vital> {
    if !listed("chmod chown chgrp setfacl", program) {
        return None;
    }
    let recursive = args.has("R recursive");
    let targets = args
        .operands
        .iter()
        .filter(|target| recursive || target.contains("**"));
    // Taking over /usr/local is what Homebrew long told people to do.
    targets
        .filter_map(|target| site.vital(target))
        .find(|&vital| vital != Vital::System("usr/local"))
}

fn erases_disk(program: &str, words: &[String], args: &Args, site: Site) -> bool {
    let erases = match program {
        "diskutil" => {
            let says = |list| {
                args.operands
                    .iter()
                    .take(2)
                    .any(|verb| listed(list, &verb.to_lowercase()))
            };
            // Formatting a RAM disk, and blanking free space, lose nothing.
            return says(DISKUTIL_ERASERS)
                && !says("freespace")
                && !words.iter().any(|word| word.contains("RAM"));
        }
        "lvremove" | "vgremove" => {
            return !args.operands.is_empty()
                && !args.has("t test")
                && !words.concat().contains("snap");
        }
        "zpool" if args.has_operand("destroy") => return true,
        "zfs" => {
            return args.has_operand("destroy") && !args.has("n") && !words.concat().contains('@');
        }
        "wipefs" => args.has("a o all offset") && !args.has("n no-act"),
        "sgdisk" => args.has("Z z o d zap-all clear delete") && !args.has("P pretend"),
        "sfdisk" => args.has("delete wipe") || words.len() == args.operands.len(),
        "parted" => words
            .iter()
            .flat_map(|word| word.split(' '))
            .any(|verb| listed("mklabel mktable rm", verb)),
        "cryptsetup" => args.has_operand("luksFormat luksErase erase"),
        "nvme" => args.has_operand("format sanitize write-zeroes"),
        "hdparm" => words
            .iter()
            .any(|word| word.starts_with("--security-erase")),
        "badblocks" => args.has("w"),
        "zpool" => args.has_operand("create labelclear"),
        "mdadm" => args.has("C create zero-superblock"),
        "asr" => args.has("erase"),
        "mke2fs" | "mkfs.ext2" | "mkfs.ext3" | "mkfs.ext4" => {
            !words.iter().any(|word| word == "-n")
        }
        _ => {
            listed(FORMATTERS, program)
                || program.starts_with("mkfs")
                || program.starts_with("newfs")
        }
    };
    erases && args.operands.iter().any(|operand| site.is_disk(operand))
}

/// Whether a function starts two copies of itself without waiting for the first.
pub fn is_fork_bomb(steps: &[Step]) -> bool {
    let (mut function, mut calls, mut forks) = (None, 0, false);
    for (index, step) in steps.iter().enumerate() {
        let next = steps.get(index + 1);
        match step {
            Step::Function { name, .. } => {
                (function, calls, forks) =
                    (Some((name, next == Some(&Step::EnterSubshell))), 0, false);
            }
            Step::Keyword("}" | "end") => function = None,
            Step::LeaveSubshell => {
                function = function.filter(|(_, in_parentheses)| !in_parentheses)
            }
            Step::Run(command)
                if function.is_some_and(|(name, _)| command.words.first() == Some(name)) =>
            {
                calls += 1;
                forks |= matches!(next, Some(Step::Pipe | Step::Background));
                if calls > 1 && forks {
                    return true;
                }
            }
            _ => {}
        }
    }
    false
}
