//! The commands that go through with a warning: they can lose work, or reach beyond the project.

use super::args::{Args, listed, program_name};
use super::markers::UNKNOWN;
use super::paths::{Site, is_temporary, means_everything};
use super::secrets::is_secret;
use super::{catastrophic, databases};

const POWER: &str = "This shuts down or restarts the machine.";
const CLOUD: &str = "This changes or destroys live infrastructure.";
const DATA: &str = "This deletes data from a database.";

/// Programs, the operands that make them dangerous (none: always), and why.
const RULES: &[(&str, &str, &str)] = &[
    ("shutdown reboot halt poweroff", "", POWER),
    (
        "systemctl loginctl",
        "poweroff reboot halt kexec rescue emergency",
        POWER,
    ),
    ("init telinit", "0 1 6", POWER),
    (
        "systemctl service launchctl",
        "stop disable mask kill unload bootout",
        "This stops a service.",
    ),
    (
        "killall pkill",
        "",
        "This ends every process with a matching name.",
    ),
    (
        "tmux",
        "kill-server kill-session",
        "This closes terminals and whatever runs in them.",
    ),
    (
        "terraform tofu terragrunt pulumi cdk",
        "destroy apply up rm",
        CLOUD,
    ),
    ("kubectl oc helm", "delete drain uninstall", CLOUD),
    (
        "gcloud az doctl fly flyctl heroku gsutil eksctl",
        "delete destroy rm rb apps:destroy pg:reset",
        CLOUD,
    ),
    (
        "gh glab",
        "delete",
        "This deletes something from the hosted repository.",
    ),
    (
        "docker podman",
        "prune",
        "This deletes containers, images or volumes in bulk.",
    ),
    (
        "npm pnpm yarn cargo gem twine poetry",
        "publish unpublish yank upload",
        "This changes a public release.",
    ),
    (
        "zfs zpool",
        "destroy rollback",
        "This destroys stored data.",
    ),
    (
        "fdisk gdisk cfdisk sfdisk sgdisk parted wipefs lvremove vgremove pvremove",
        "",
        "This can change a disk's layout.",
    ),
    (
        "shred srm",
        "",
        "This destroys files so that they cannot be recovered.",
    ),
    (
        "userdel deluser passwd chpasswd visudo",
        "",
        "This changes who can log in.",
    ),
    (
        "ufw csrutil",
        "disable reset",
        "This turns off a protection of the machine.",
    ),
];

/// Why the command is dangerous, if it is.
pub fn command(program: &str, words: &[String], input: &str, site: Site) -> Option<&'static str> {
    let args = Args::parse(words, "");
    if args.has("help version") {
        return None;
    }
    let applies = |programs, verbs: &str| {
        listed(programs, program) && (verbs.is_empty() || args.has_operand(verbs))
    };
    let when = |condition: bool, reason| condition.then_some(reason);
    let any_operand =
        |test: &dyn Fn(&str) -> bool| args.operands.iter().any(|operand| test(operand));
    let specific = match program {
        "git" => git(words),
        "rm" => {
            let recursive = args.has("r R recursive");
            args.operands
                .iter()
                .filter(|target| !target.is_empty())
                .find_map(|target| removal(target, recursive, site))
        }
        "mv" => {
            let is_needed = |path: &&str| site.vital(path).is_some() || site.is_system_file(path);
            when(
                args.operands.iter().rev().skip(1).any(is_needed),
                "This moves files that you or the system need.",
            )
        }
        "chmod" | "chown" | "chgrp" => when(
            any_operand(&|path| site.is_system_file(path) || path == "/")
                || args.has_operand("777 0777 a+rwx"),
            "This changes permissions in a way that can expose files or break the system.",
        ),
        "rsync" => when(
            words.iter().any(|word| word.starts_with("--del")) && !args.has("n dry-run"),
            "This deletes whatever the destination has and the source lacks.",
        ),
        "dd" => when(
            any_operand(&|o| o.starts_with("of=") && o.ends_with(UNKNOWN)),
            "This may overwrite a disk.",
        ),
        "kill" => when(
            words.last().is_some_and(|pid| listed("-1 1", pid)),
            "This ends every process it can.",
        ),
        "crontab" => when(args.has("r"), "This deletes all your scheduled jobs."),
        "iptables" | "ip6tables" => when(args.has("F flush"), "This removes the firewall's rules."),
        "aws" => when(
            any_operand(&|o| listed("rm rb delete terminate", o.split('-').next().unwrap_or(o))),
            CLOUD,
        ),
        "docker" | "podman" | "docker-compose" => when(
            args.has_operand("volume") && args.has_operand("rm")
                || args.has_operand("down") && args.has("v volumes"),
            "This deletes container volumes and the data in them.",
        ),
        _ => None,
    };
    specific
        .or_else(|| when(databases::empties(program, words, input), DATA))
        .or_else(|| {
            RULES
                .iter()
                .find(|(programs, verbs, _)| applies(programs, verbs))
                .map(|rule| rule.2)
        })
        .or_else(|| {
            catastrophic::written_files(program, words)
                .into_iter()
                .find_map(|target| write(target, site))
        })
        .or_else(|| {
            when(
                hands_on_catastrophe(program, words, site),
                "This may run a very destructive command.",
            )
        })
}

/// Why writing to `target` is dangerous, if it is.
pub fn write(target: &str, site: Site) -> Option<&'static str> {
    site.is_system_file(target)
        .then_some("This changes a system file.")
}

fn removal(target: &str, recursive: bool, site: Site) -> Option<&'static str> {
    let mut path = site.resolve(target);
    if path
        .file_name()
        .is_some_and(|name| means_everything(&name.to_string_lossy()))
    {
        path.pop();
    }
    if site.vital(target).is_some() || site.is_system_file(target) || is_secret(&path) {
        Some("This deletes files that you or the system may need.")
    } else if (!recursive && !target.contains("**")) || target.starts_with(UNKNOWN) {
        None
    } else if path.ends_with(".git") || site.place.cwd.starts_with(&path) {
        Some("This deletes the project or its history, with no undo.")
    } else {
        (!site.is_in_project(&path) && !is_temporary(&path))
            .then_some("This deletes a directory outside the project.")
    }
}

fn git(words: &[String]) -> Option<&'static str> {
    let (subcommand, rest) = Args::leading(words, "C c git-dir work-tree")
        .1
        .split_first()?;
    let args = Args::parse(rest, "");
    let discards = match subcommand.as_str() {
        "push" => {
            let forced = args.has("f d force-with-lease mirror delete prune")
                || args
                    .operands
                    .iter()
                    .any(|refspec| refspec.starts_with(['+', ':']));
            return forced.then_some("This overwrites or deletes history on the remote.");
        }
        "filter-branch" | "filter-repo" => {
            return Some("This rewrites the repository's whole history.");
        }
        "reset" => args.has("hard"),
        "clean" => args.has("f force") && !args.has("n dry-run"),
        "checkout" => {
            args.has("f force") || args.has_operand(".") || rest.iter().any(|word| word == "--")
        }
        "switch" => args.has("f discard-changes"),
        "restore" => !args.has("S staged") || args.has("W worktree"),
        "branch" => args.has("D") || args.has("d delete") && args.has("f force"),
        "stash" | "reflog" => args
            .operands
            .first()
            .is_some_and(|verb| listed("drop clear expire", verb)),
        _ => false,
    };
    discards.then_some("This throws away work that git may not be able to bring back.")
}

/// For `docker exec box rm -rf /` and wrappers that are not known: where it runs is unclear, so it is not held.
fn hands_on_catastrophe(program: &str, words: &[String], site: Site) -> bool {
    let destructive = |word: &String| listed("rm dd chmod chown", word) || word.starts_with("mkfs");
    !listed("echo printf man grep rg git", program)
        && words.iter().position(destructive).is_some_and(|at| {
            catastrophic::command(&program_name(&words[at]), &words[at + 1..], site).is_some()
        })
}
