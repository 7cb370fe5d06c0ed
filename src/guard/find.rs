//! Works out what `find` and `fd` select, and judges what they do with it.

use super::args::{Args, listed};
use super::markers::{UNKNOWN, unquote_stars};
use super::walker::Walker;

const NAME_TESTS: &str = "-name -iname -path -ipath -wholename -regex -iregex -lname";
const OTHER_NARROWING_TESTS: &str = "-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -size -empty -perm -inum \
    -samefile -links -nouser -nogroup -xtype";

/// Stand-ins for the selected files, in the glob notation that the rules understand.
fn selection(roots: &[String], narrowed: bool, shallow: bool) -> Vec<String> {
    let below = match (narrowed, shallow) {
        (true, _) => format!("{UNKNOWN}/{UNKNOWN}"),
        (false, true) => "*".into(),
        (false, false) => "**".into(),
    };
    if roots.is_empty() {
        vec![below]
    } else {
        roots.iter().map(|root| format!("{root}/{below}")).collect()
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
        let (mut narrowed, mut shallow, mut negated) = (false, false, false);
        while let [word, after @ ..] = rest {
            rest = after;
            let value = after.first().map_or("", String::as_str);
            match word.as_str() {
                "-o" | "-or" => narrowed = false,
                "-maxdepth" => shallow = listed("0 1", value),
                "-type" => narrowed |= !negated && !value.contains(['f', 'd']),
                "-delete" if self.spend(roots_size) => {
                    self.run_on_items(&["rm".into()], "{}", &selection(roots, narrowed, shallow));
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" if self.spend(roots_size) => {
                    let argv;
                    (argv, rest) = after
                        .split_at(after.iter().take_while(|word| !listed("; +", word)).count());
                    let uses_files = argv.iter().any(|word| word.contains("{}"));
                    self.run_on_items(
                        argv,
                        "{}",
                        &selection(roots, narrowed || !uses_files, shallow),
                    );
                }
                // Everything but a few files is still nearly everything.
                _ if negated => {}
                test if listed(NAME_TESTS, test) => narrowed |= !matches_everything(value),
                test => narrowed |= listed(OTHER_NARROWING_TESTS, test),
            }
            negated = listed("! -not", word);
        }
        selection(roots, narrowed, shallow).join("\n")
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
        let narrowed = !matches_everything(pattern)
            || search.has("e S extension size changed-before changed-within");
        Some(self.run_on_items(&args[at + 1..], "{}", &selection(&roots, narrowed, false)))
    }
}
