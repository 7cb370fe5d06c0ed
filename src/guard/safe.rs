//! The allow-list: commands and options that can neither write, nor run something else, nor print the environment.

use super::args::listed;
use super::markers::unquote_stars;

/// No option of these does any of that, in GNU or BSD.
const HARMLESS: &str = "ls cat head tail wc pwd echo true false cd whoami id groups uname uptime nproc free df du stat \
    basename dirname realpath readlink which nl tac rev cut tr paste comm cmp fold column od seq sleep cksum md5sum \
    sha1sum sha256sum sha512sum";

const VERSIONED: &str = "git node npm python python3 rustc gcc clang make ruby tmux jq rg";

const FIND: &str = "-H -L -P -name -iname -path -ipath -regex -iregex -type -maxdepth -mindepth -size -empty -mtime \
    -mmin -atime -ctime -newer -newermt -user -group -perm -readable -executable -not -o -or -a -and -prune -print \
    -print0 -printf -ls -xdev -depth -quit";

/// Short options as in `getopt`, where a colon allows an attached value, and long ones by name.
struct Options(&'static str, &'static str);

const GIT_HISTORY: Options = Options(
    "abpsuwzirEPn:U:M:C:S:G:L:",
    "oneline graph all decorate stat shortstat numstat name-only name-status summary patch no-patch cached staged \
     format pretty abbrev-commit date since until after before author grep max-count reverse follow first-parent \
     merges no-merges color no-color word-diff unified check diff-filter ignore-all-space no-ext-diff exit-code quiet \
     count",
);

/// `program` is as written, so `./ls` is not `ls`.
pub fn is_read_only(program: &str, args: &[String]) -> bool {
    if listed(HARMLESS, program) || listed(VERSIONED, program) && args == ["--version"] {
        return true;
    }
    // A glob could expand to a file named like an option.
    if args.iter().any(|arg| {
        arg.starts_with(['*', '?', '[']) || arg.starts_with('-') && arg.contains(['*', '?', '['])
    }) {
        return false;
    }
    let allows = |short, long| Options(short, long).allow(args);
    match program {
        "grep" | "egrep" | "fgrep" => allows(
            "EFGPHhIabcilLnoqRrsvwxzZA:B:C:e:m:",
            "include exclude exclude-dir color recursive line-number ignore-case count invert-match word-regexp \
             files-with-matches fixed-strings extended-regexp only-matching quiet context max-count",
        ),
        "rg" => allows(
            "FHILNPSUacilnoqsuvwxA:B:C:e:g:m:t:T:",
            "files hidden no-ignore glob type type-not color line-number ignore-case smart-case count invert-match \
             word-regexp files-with-matches fixed-strings only-matching context max-count no-heading json multiline",
        ),
        "diff" => allows(
            "abBiNqrsuwyU:",
            "brief recursive unified color side-by-side ignore-all-space exclude",
        ),
        "sort" => allows(
            "bdfghnMrsuVzk:t:",
            "reverse unique numeric-sort human-numeric-sort version-sort key",
        ),
        "tree" => {
            allows("adfhFCL:I:P:", "dirsfirst gitignore noreport")
                && args.iter().all(|a| is_plain_cluster(a))
        }
        "file" => allows("biL", "brief mime mime-type"),
        "test" | "[" => allows("defnrswxzL", "") && args.iter().all(|arg| !arg.contains('[')),
        "type" => allows("apt", ""),
        "command" => matches!(args, [flag, _] if listed("-v -V", flag)),
        "hostname" => allows("sf", "") && operands(args).next().is_none(),
        "date" => {
            allows("uRI:", "utc iso-8601") && operands(args).all(|format| format.starts_with('+'))
        }
        // A second operand is its output.
        "uniq" => {
            allows("cdiu", "count")
                && after_options(args).len() < 2
                && !args.concat().contains(['*', '?', '['])
        }
        // `e` and `-E` show each process's environment.
        "ps" => args
            .iter()
            .all(|arg| listed("aux ax auxww -ef -e -A -a -f -x", arg)),
        "jq" => {
            allows("cerjsSMC", "raw-output compact-output slurp")
                && !args.concat().to_lowercase().contains("env")
        }
        "printf" => args.first().is_some_and(|f| {
            !f.starts_with('-') && f.split('%').skip(1).all(|s| s.starts_with('s'))
        }),
        "find" => args.iter().all(|arg| {
            arg.strip_prefix('-').is_none_or(|rest| {
                listed(FIND, arg) || rest.starts_with(|c: char| c.is_ascii_digit())
            })
        }),
        "sed" => {
            allows("nEr", "quiet")
                && after_options(args)
                    .first()
                    .is_some_and(|script| sed_only_prints(script))
        }
        "git" => git(args),
        _ => false,
    }
}

impl Options {
    /// Checks every word with a dash, even after `--` or as a value: a wrong guess about those would hide an option.
    fn allow(&self, args: &[String]) -> bool {
        args.iter()
            .filter_map(|arg| arg.strip_prefix('-'))
            .all(|option| match option.strip_prefix('-') {
                Some(long) => {
                    long.is_empty() || listed(self.1, long.split('=').next().unwrap_or(long))
                }
                None => {
                    let takes_value = |letter: &char| self.0.contains(&format!("{letter}:"));
                    let mut switches = option.chars().take_while(|letter| !takes_value(letter));
                    switches.all(|letter| {
                        letter.is_ascii_digit() || letter != ':' && self.0.contains(letter)
                    })
                }
            })
    }
}

/// `tree` takes its values from the next word, so letters after `-L` are still options.
fn is_plain_cluster(arg: &str) -> bool {
    !arg.starts_with('-') || arg.starts_with("--") || !arg.contains(['o', 'R'])
}

fn operands(args: &[String]) -> impl Iterator<Item = &String> {
    args.iter().filter(|arg| !arg.starts_with('-'))
}

fn after_options(args: &[String]) -> &[String] {
    &args[args
        .iter()
        .take_while(|arg| arg.starts_with('-') && !listed("- --", arg))
        .count()..]
}

/// Only the simplest scripts: `1,20p`, `/text/p` and `s/old/new/g`.
fn sed_only_prints(script: &str) -> bool {
    let only = |text: &str, allowed: &str| {
        text.chars()
            .all(|c| c.is_ascii_digit() || allowed.contains(c))
    };
    match unquote_stars(script)
        .split('/')
        .collect::<Vec<_>>()
        .as_slice()
    {
        [commands] | ["", _, commands] => only(commands, ",$;pdq"),
        ["s", _, _, flags] => only(flags, "gipI"),
        _ => false,
    }
}

fn git(args: &[String]) -> bool {
    let mut args = args;
    let (subcommand, args) = loop {
        args = match args {
            [flag, rest @ ..] if flag == "--no-pager" => rest,
            [flag, _directory, rest @ ..] if flag == "-C" => rest,
            [subcommand, rest @ ..] => break (subcommand.as_str(), rest),
            [] => return false,
        };
    };
    let allows = |short, long| Options(short, long).allow(args);
    let verb = args.first().map_or("", String::as_str);
    // With a name and no `--list`, these create it.
    let only_lists = verb == "--list" || operands(args).next().is_none();
    match subcommand {
        "log" | "show" | "diff" | "shortlog" | "rev-list" | "blame" => GIT_HISTORY.allow(args),
        "status" => allows("sbvzu:", "short branch porcelain untracked-files ignored"),
        "grep" => allows("EFPcilnvwA:B:C:e:", "cached line-number ignore-case count"),
        "ls-files" | "ls-tree" => allows(
            "cdmorstz",
            "cached others modified deleted exclude-standard name-only",
        ),
        "rev-parse" => allows(
            "q",
            "abbrev-ref short verify show-toplevel git-dir is-inside-work-tree",
        ),
        "describe" | "merge-base" => allows("", "tags always long abbrev is-ancestor"),
        "branch" => {
            only_lists
                && allows(
                    "arv",
                    "list all remotes verbose show-current merged no-merged sort",
                )
        }
        "tag" => (only_lists || verb == "-l") && allows("ln:", "list sort"),
        "remote" => args.is_empty() || args == ["-v"],
        "stash" => listed("list show", verb) && GIT_HISTORY.allow(args),
        "reflog" => (verb == "show" || operands(args).next().is_none()) && GIT_HISTORY.allow(args),
        "worktree" => args == ["list"],
        _ => false,
    }
}
