//! Predicts what the few predictable commands print, for when a pipe or a substitution carries it somewhere.

use super::args::{Args, listed};
use super::markers::{UNKNOWN, UNSEEN, unescape, unknown};
use super::paths::Site;

pub fn of(program: &str, words: &[String], input: &str, site: Site) -> String {
    let args = Args::parse(words, "");
    match (program, args.operands.as_slice()) {
        ("echo", _) => unescape(
            &words[words
                .iter()
                .take_while(|w| listed("-n -e -E -ne -en", w))
                .count()..]
                .join(" "),
        ),
        ("printf", _) => printf(words.strip_prefix(&["--".into()]).unwrap_or(words)),
        ("pwd", _) => site.cwd.to_string_lossy().into(),
        ("whoami" | "logname", _) => site.place.user.clone(),
        ("id", []) if args.has("n") => site.place.user.clone(),
        ("printenv", ["HOME"]) => site.place.home.to_string_lossy().into(),
        ("which" | "command", [name]) => name.to_string(),
        ("realpath" | "readlink", [path]) => site.resolve(path).to_string_lossy().into(),
        ("dirname", [path]) if !path.contains(UNKNOWN) => {
            site.resolve(&format!("{path}/..")).to_string_lossy().into()
        }
        ("ls", []) => "*".into(),
        ("ls", paths) if args.has("d") || paths.iter().any(|path| path.contains('*')) => {
            paths.join("\n")
        }
        ("ls", [directory]) if site.vital(directory).is_some() => "*".into(),
        ("cat" | "sort" | "uniq" | "tac", []) | ("tee" | "tr", _) => input.into(),
        ("grep", [_]) if args.has("v") => input.into(),
        ("curl" | "wget" | "fetch" | "nc", _) => UNSEEN.into(),
        ("base64" | "base32" | "xxd" | "openssl", _) if args.has("d D r decode") => UNSEEN.into(),
        _ if input.contains(UNSEEN) => UNSEEN.into(),
        _ => unknown(),
    }
}

fn printf(words: &[String]) -> String {
    let [format, values @ ..] = words else {
        return String::new();
    };
    let mut values = values.iter().map(String::as_str);
    let format = unescape(format).replace("%b", "%s");
    let mut parts = format.split("%s");
    let mut printed = parts.next().unwrap_or_default().to_string();
    for part in parts {
        printed.extend([values.next().unwrap_or_default(), part]);
    }
    // The format is used again for values left over. A line each is near enough, and cannot multiply the text.
    printed.extend(values.flat_map(|value| ["\n", value]));
    printed
}
