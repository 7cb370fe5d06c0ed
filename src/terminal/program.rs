//! What a process runs, judged from its arguments.

const SHELLS: [&str; 11] = [
    "bash", "zsh", "fish", "dash", "sh", "ash", "ksh", "mksh", "tcsh", "csh", "nu",
];
const INTERPRETERS: [&str; 6] = ["node", "bun", "deno", "python", "ruby", "perl"];
const TUNNELS: [&str; 10] = [
    "ssh",
    "mosh-client",
    "et",
    "docker",
    "podman",
    "kubectl",
    "sudo",
    "su",
    "doas",
    "login",
];

/// They give a shell a second terminal, and pass all keys and output through.
const RELAYS: [&str; 9] = [
    "script",
    "asciinema",
    "ttyrec",
    "tlog-rec",
    "kiro-cli-term",
    "qterm",
    "figterm",
    "pipenv",
    "poetry",
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Program {
    words: Vec<String>,
}

impl Program {
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            words: words.into_iter().map(str::to_owned).collect(),
        }
    }

    fn executable(&self) -> &str {
        // A login shell's name starts with a dash.
        self.words
            .first()
            .map_or("", |path| file_name(path).trim_start_matches('-'))
    }

    /// Where the script stands among the words, if an interpreter or a shell runs one.
    fn script(&self) -> Option<usize> {
        let family = self
            .executable()
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        if !INTERPRETERS.contains(&family) && !SHELLS.contains(&family) {
            return None;
        }
        let mut words = self.words.iter().enumerate().skip(1);
        while let Some((at, word)) = words.next() {
            match word.as_str() {
                "--rcfile" | "--init-file" | "--init-command" | "-C" | "-o" | "+o" | "-O"
                | "--require" => _ = words.next(),
                _ if is_inline_flag(word) => return None,
                _ if word.starts_with(['-', '+']) => {}
                _ => return Some(at),
            }
        }
        None
    }

    pub fn is_script(&self) -> bool {
        self.script().is_some()
    }

    /// The path of the script, or else of the executable.
    pub fn path(&self) -> &str {
        self.words
            .get(self.script().unwrap_or(0))
            .map_or("", String::as_str)
    }

    /// `codex` for `node /usr/bin/codex.js` and for `/usr/bin/codex` alike.
    pub fn name(&self) -> &str {
        let file = file_name(self.path()).trim_start_matches(['-', '.']);
        // Nix renames a program that it wraps.
        [".exe", ".js", ".mjs", ".py", "-unwrapped", "-wrapped"]
            .iter()
            .find_map(|ending| file.strip_suffix(ending))
            .unwrap_or(file)
    }

    pub fn arguments(&self) -> &[String] {
        self.words
            .get(self.script().unwrap_or(0) + 1..)
            .unwrap_or_default()
    }

    pub fn has(&self, any: &[&str]) -> bool {
        self.arguments()
            .iter()
            .any(|word| any.contains(&word.as_str()))
    }

    /// A shell in any role, a script's included.
    pub fn is_shell(&self) -> bool {
        SHELLS.contains(&self.executable())
    }

    pub fn is_interactive_shell(&self) -> bool {
        self.is_shell()
            && !self.is_script()
            && !self.words.iter().skip(1).any(|word| is_inline_flag(word))
    }

    /// A shell whose prompt leaves line editing to the terminal.
    pub fn is_plain_shell(&self) -> bool {
        self.is_interactive_shell() && matches!(self.executable(), "dash" | "sh" | "ash" | "csh")
    }

    /// It relays another terminal, so this one's modes say nothing about what runs there.
    pub fn is_tunnel(&self) -> bool {
        TUNNELS.contains(&self.name())
    }

    /// Kiro and its forerunners take a name like `zsh (kiro-cli-term)`.
    pub fn is_relay(&self) -> bool {
        let name = self.name();
        let inner = name
            .strip_suffix(')')
            .and_then(|name| name.rsplit('(').next());
        RELAYS.contains(&inner.unwrap_or(name))
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_inline_flag(word: &str) -> bool {
    word == "--command"
        || word
            .strip_prefix('-')
            .is_some_and(|flags| !flags.starts_with('-') && flags.contains('c'))
}
