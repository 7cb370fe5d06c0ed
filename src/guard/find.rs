//! Works out what `find` and `fd` select, and judges what they do with it.

use super::args::{Args, listed};
use super::markers::{MANY, UNKNOWN, unquote_stars};
use super::walker::Walker;

const NAME_TESTS: &str = "-name -iname -path -ipath -wholename -regex -iregex -lname";
/// These pick a few files, or files that hold nothing.
const NARROW_TESTS: &str = "-empty -inum -samefile -xtype";
/// These can pick most files.
const WIDE_TESTS: &str =
    "-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -size -perm -links -nouser -nogroup";
/// Files with these endings can be made again, or were never wanted.
const LITTER: &str = "pyc pyo o a so class tmp temp swp swo bak old orig rej log gz 1 cache ds_store lock pid part \
    crdownload aux out d egg-info identifier torrent core dmp retry";

/// How much of what is below its roots a search takes, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Share {
    Few,
    Many,
    All,
}

/// Stand-ins for the selected files, in the glob notation that the rules understand.
fn selection(roots: &[String], share: Share, shallow: bool) -> Vec<String> {
    let below = match share {
        Share::Few => format!("{UNKNOWN}/{UNKNOWN}"),
        Share::Many => MANY.into(),
        Share::All if shallow => "*".into(),
        Share::All => "**".into(),
    };
    if roots.is_empty() {
        vec![below]
    } else {
        roots.iter().map(|root| format!("{root}/{below}")).collect()
    }
}

/// `*.jpg` is all of someone's photos, and `.DS_Store` or `core.*` is litter.
fn share_named(pattern: &str) -> Share {
    let pattern = unquote_stars(pattern).to_lowercase();
    let ending = pattern
        .trim_end_matches(['*', '$'])
        .rsplit('.')
        .next()
        .unwrap_or_default();
    let is_by_type = pattern.starts_with("*.") || pattern.starts_with(".*");
    if matches_everything(&pattern) {
        Share::All
    } else if (is_by_type && !listed(LITTER, ending) && !ending.contains(['~', '/', '[']))
        || pattern.starts_with("id_")
        || listed(".git .ssh documents", &pattern)
    {
        Share::Many
    } else {
        Share::Few
    }
}

fn matches_everything(pattern: &str) -> bool {
    listed("* .* *.* . ^", &unquote_stars(pattern)) || pattern.is_empty()
}

impl Walker<'_> {
    /// Returns the files it prints.
    pub fn find(&mut self, args: &[String]) -> String {
        let args = &args[args
            .iter()
            .take_while(|word| listed("-H -L -P -E -x -s -d -f --", word))
            .count()..];
        let (roots, mut rest) = args.split_at(
            args.iter()
                .take_while(|word| !word.starts_with(['-', '(', '!']))
                .count(),
        );
        let roots_size: usize = roots.iter().map(|root| root.len() + 32).sum();
        let mut share = Share::All;
        // The widest of the alternatives before the last `-o`.
        let mut earlier = Share::Few;
        let mut shallow = false;
        let mut negated = false;
        while let [word, after @ ..] = rest {
            rest = after;
            let value = after.first().map_or("", String::as_str);
            match word.as_str() {
                "-prune" if after.first().is_some_and(|next| listed("-o -or", next)) => {
                    share = Share::Few
                }
                "-o" | "-or" => earlier = earlier.max(std::mem::replace(&mut share, Share::All)),
                "-maxdepth" => shallow = listed("0 1", value),
                "-type" if !negated && !value.contains(['f', 'd']) => share = Share::Few,
                "-delete" if self.spend(roots_size) => {
                    self.run_on_items(
                        &["rm".into()],
                        "{}",
                        &selection(roots, share.max(earlier), shallow),
                    );
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" if self.spend(roots_size) => {
                    let argv;
                    (argv, rest) = after
                        .split_at(after.iter().take_while(|word| !listed("; +", word)).count());
                    let uses_files = argv.iter().any(|word| word.contains("{}"));
                    self.run_on_items(
                        argv,
                        "{}",
                        &selection(
                            roots,
                            if uses_files {
                                share.max(earlier)
                            } else {
                                Share::Few
                            },
                            shallow,
                        ),
                    );
                }
                // Everything but a few files is still nearly everything.
                _ if negated => {}
                test if listed(NAME_TESTS, test) => share = share.min(share_named(value)),
                test if listed(NARROW_TESTS, test) => share = Share::Few,
                test if listed(WIDE_TESTS, test) => share = share.min(Share::Many),
                _ => {}
            }
            negated = listed("! -not", word);
        }
        selection(roots, share.max(earlier), shallow).join("\n")
    }

    pub fn fd(&mut self, args: &[String]) -> Option<String> {
        let at = args
            .iter()
            .position(|word| listed("-x -X --exec --exec-batch", word))?;
        let search = Args::parse(
            &args[..at],
            "e t d E S extension type max-depth exclude size",
        );
        let (pattern, roots) = search.operands.split_first().unwrap_or((&"", &[]));
        let roots: Vec<String> = roots.iter().map(|root| root.to_string()).collect();
        let by_ending = search
            .value("e extension")
            .map_or(Share::All, |ending| share_named(&format!("*.{ending}")));
        let by_age = if search.has("S size changed-before changed-within") {
            Share::Many
        } else {
            Share::All
        };
        let share = share_named(pattern).min(by_ending).min(by_age);
        Some(self.run_on_items(&args[at + 1..], "{}", &selection(&roots, share, false)))
    }
}
