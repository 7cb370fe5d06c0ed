//! The commands that are held: they wreck a vital directory or a disk, or bring the machine down.

use super::args::{Args, listed};
use super::paths::{Site, Vital};
use super::scan::Step;

pub const FORK_BOMB: &str = "This is a fork bomb: it starts processes until the machine freezes.";
const ERASES_DISK: &str = "This erases a disk, with no undo.";

const FORMATTERS: &str =
    "mke2fs mkswap mkdosfs mkntfs mkexfatfs blkdiscard shred wipe scrub nwipe pvcreate";
const DISKUTIL_ERASERS: &str = "erasedisk erasevolume zerodisk randomdisk secureerase partitiondisk reformat \
    deletecontainer deletevolume";

/// Why the command is catastrophic, if it is.
pub fn command(program: &str, words: &[String], site: Site) -> Option<String> {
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
        return Some(ERASES_DISK.into());
    }
    if let Some(vital) = deleted(program, words, &args, site) {
        return Some(format!("This deletes {}, with no undo.", vital.describe()));
    }
    if let Some(vital) = permissions_changed(program, &args, site) {
        return Some(format!(
            "This changes who can use {}, with no undo.",
            vital.describe()
        ));
    }
    written_files(program, words)
        .into_iter()
        .find_map(|target| write(target, site))
}

/// Why writing to `target` is catastrophic, if it is.
pub fn write(target: &str, site: Site) -> Option<String> {
    site.is_disk(target)
        .then(|| "This overwrites a disk, with no undo.".into())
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

fn deleted(program: &str, words: &[String], args: &Args, site: Site) -> Option<Vital> {
    match program {
        "rm" | "srm" | "shred" | "unlink" | "truncate" | "rimraf" => {
            let has_option = args.has("r R recursive") || program == "rimraf";
            args.operands.iter().find_map(|target| {
                let vital = site.vital(target)?;
                let recursive = has_option || target.contains("**");
                // Much of a system directory is plain files, which need no `-r`.
                (recursive
                    || target.ends_with('*') && matches!(vital, Vital::System(_) | Vital::Root))
                .then_some(vital)
            })
        }
        "rsync" if words.iter().any(|word| word.starts_with("--del")) && !args.has("n dry-run") => {
            let operands = Args::parse(
                words,
                "e f rsh exclude include filter exclude-from include-from",
            )
            .operands;
            let (destination, sources) = operands.split_last()?;
            let destination = destination.rsplit(':').next()?;
            // Without a trailing slash the source becomes a directory inside the destination, and only that is pruned.
            sources
                .iter()
                .any(|source| source.ends_with(['/', '.']))
                .then(|| site.vital(destination))?
        }
        "mv" if args.operands.last() == Some(&"/dev/null") => {
            args.operands.iter().find_map(|path| site.vital(path))
        }
        _ => None,
    }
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
