//! Tells options from operands the way `getopt_long` does.

/// Whether `word` is in a list separated by spaces, the form that keeps the rule tables readable.
pub fn listed(list: &str, word: &str) -> bool {
    list.contains(word) && list.split(' ').any(|item| item == word)
}

/// The name that rules know a program by. Case is folded because macOS finds `RM` too, and `=rm` is zsh for its path.
pub fn program_name(word: &str) -> String {
    word.rsplit('/')
        .next()
        .unwrap_or(word)
        .trim_start_matches('=')
        .to_lowercase()
}

#[derive(Default)]
pub struct Args<'a> {
    flags: Vec<Flag<'a>>,
    pub operands: Vec<&'a str>,
}

struct Flag<'a> {
    name: &'a str,
    long: bool,
    value: Option<&'a str>,
}

impl Flag<'_> {
    /// A long option may be abbreviated.
    fn is_one_of(&self, names: &str) -> bool {
        if self.long && !self.name.is_empty() {
            names
                .split(' ')
                .any(|name| name.len() > 1 && name.starts_with(self.name))
        } else {
            !self.long && listed(names, self.name)
        }
    }
}

impl<'a> Args<'a> {
    /// Options may stand anywhere. `valued` lists, without dashes, those that take a value.
    pub fn parse(mut words: &'a [String], valued: &str) -> Self {
        let mut args = Self::default();
        loop {
            let (rest, ended) = args.read_options(words, valued);
            match rest {
                [operand, after @ ..] if !ended => {
                    args.operands.push(operand);
                    words = after;
                }
                _ => {
                    args.operands.extend(rest.iter().map(String::as_str));
                    return args;
                }
            }
        }
    }

    /// The options before the first operand, and the words from there on.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut args = Self::default();
        let (rest, _) = args.read_options(words, valued);
        (args, rest)
    }

    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| flag.is_one_of(names))
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).next()
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.flags
            .iter()
            .filter(move |flag| flag.is_one_of(names))
            .filter_map(|flag| flag.value)
    }

    pub fn has_operand(&self, list: &str) -> bool {
        self.operands.iter().any(|operand| listed(list, operand))
    }

    /// Returns the unread words, and whether `--` ended the options.
    fn read_options(&mut self, words: &'a [String], valued: &str) -> (&'a [String], bool) {
        let mut words = words.iter();
        while let Some(cluster) = words
            .as_slice()
            .first()
            .and_then(|word| word.strip_prefix('-'))
        {
            words.next();
            let mut next_word = || words.next().map(String::as_str);
            if cluster == "-" {
                return (words.as_slice(), true);
            } else if let Some(long) = cluster.strip_prefix('-') {
                let (name, value) = match long.split_once('=') {
                    Some((name, value)) => (name, Some(value)),
                    None => (long, listed(valued, long).then(next_word).flatten()),
                };
                self.flags.push(Flag {
                    name,
                    long: true,
                    value,
                });
                continue;
            }
            for (at, letter) in cluster.char_indices() {
                let (name, attached) = cluster[at..].split_at(letter.len_utf8());
                if listed(valued, name) {
                    let value = if attached.is_empty() {
                        next_word()
                    } else {
                        Some(attached)
                    };
                    self.flags.push(Flag {
                        name,
                        long: false,
                        value,
                    });
                    break;
                }
                self.flags.push(Flag {
                    name,
                    long: false,
                    value: None,
                });
            }
        }
        (words.as_slice(), false)
    }
}
