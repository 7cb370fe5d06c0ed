//! The commands that read files which they do not name.

use super::args::{Args, listed};
use super::paths::Site;
use crate::model::Search;

pub fn of(program: &str, words: &[String], site: Site) -> Vec<Search> {
    let trees = |roots: &[&str], skips_hidden: bool| {
        let roots = if roots.is_empty() { &["."] } else { roots };
        roots
            .iter()
            .map(|root| Search::Tree {
                root: site.resolve(root),
                skips_hidden,
            })
            .collect()
    };
    match program {
        "grep" | "egrep" | "fgrep" | "rg" | "ag" | "ack" => {
            let valued = "A B C e f g m t T d regexp file glob type type-not color context max-count include exclude exclude-dir";
            // To grep, `--color` takes no word of its own.
            let args = Args::parse(
                words,
                if program == "rg" {
                    valued
                } else {
                    "A B C e f m d regexp file context max-count include exclude exclude-dir"
                },
            );
            let is_grep = program.ends_with("grep");
            let patterns = usize::from(!args.has("e f regexp file"));
            if (is_grep && !args.has("r R d recursive dereference-recursive directories"))
                || words.iter().any(|word| word == "--files")
            {
                return Vec::new();
            }
            let skips_hidden =
                program == "rg" && !args.has("u . g t hidden glob iglob type unrestricted");
            trees(
                args.operands.get(patterns..).unwrap_or_default(),
                skips_hidden,
            )
        }
        "diff" => trees(&Args::parse(words, "U x exclude").operands, false),
        "git" => Vec::from_iter(git(words, site)),
        _ => Vec::new(),
    }
}

fn git(words: &[String], site: Site) -> Option<Search> {
    let (options, rest) = Args::leading(words, "C c");
    let (verb, rest) = rest.split_first()?;
    let args = Args::parse(rest, "");
    let has_patch = args.has("p u U L patch unified word-diff");
    let has_summary = args.has("s stat shortstat numstat name-only name-status no-patch quiet");
    let shows_files = match verb.as_str() {
        "diff" | "show" => has_patch || !has_summary,
        "log" | "stash" | "reflog" => has_patch,
        "grep" => true,
        _ => false,
    };
    // It is run to find out, which only a command that is known to only read may be.
    let listing = if verb == "grep" || !super::safe::is_read_only("git", words) {
        vec!["ls-files".to_owned()]
    } else {
        let (own, after) = rest.split_at(usize::from(listed("stash reflog", verb)).min(rest.len()));
        [
            std::slice::from_ref(verb),
            own,
            &["--name-only".into()],
            after,
        ]
        .concat()
    };
    shows_files.then(|| Search::Git {
        cwd: site.resolve(options.value("C").unwrap_or(".")),
        listing,
    })
}
