//! Splits any text into shell words and operators. It never fails: a quote that is not closed is an ordinary character.

/// Substitutions nested deeper swallow the rest of the text. The walker gives up before it gets that far.
const MAX_NESTING: usize = MAX_DEPTH + 8;
/// How far substitutions, wrappers and shells may nest.
pub const MAX_DEPTH: usize = 32;

/// Longest first, so that the first match is the right one.
const OPERATORS: [&str; 22] = [
    "<<<", "<<-", "&>>", "<<", ">>", "&>", ">&", "<&", "<>", ">|", ">!", "&&", "||", "|&", "<",
    ">", "|", "&", ";", "(", ")", "\n",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Token<'a> {
    /// As written, quotes included.
    Word(&'a str),
    Operator(&'a str),
    /// Stands where its `<<` was.
    HereDocument {
        body: &'a str,
        expands: bool,
    },
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    Lexer::new(text).tokens()
}

/// Only the words, as in the value of an array.
pub fn words(text: &str) -> Vec<&str> {
    tokens(text)
        .into_iter()
        .filter_map(|token| {
            if let Token::Word(word) = token {
                Some(word)
            } else {
                None
            }
        })
        .collect()
}

/// Splits a word into characters, escapes, quoted strings, variables and substitutions.
pub fn pieces(word: &str, quoted: bool) -> impl Iterator<Item = &str> {
    let mut lexer = Lexer::new(word);
    std::iter::from_fn(move || {
        let start = lexer.at;
        lexer.skip_piece(quoted);
        (lexer.at > start).then(|| &word[start..lexer.at])
    })
}

/// The length of the variable name that `text` starts with.
pub fn name_length(text: &str) -> usize {
    text.bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        .count()
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    nesting: usize,
    /// Openers whose end was once searched for in vain. Searching again each time would be quadratic.
    unclosed: Vec<&'static str>,
}

impl<'a> Lexer<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            nesting: 0,
            unclosed: Vec::new(),
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn skip_char(&mut self) {
        self.at += self.rest().chars().next().map_or(0, char::len_utf8);
    }

    /// Reads to the end of the text or, inside a substitution, past its closing parenthesis.
    fn tokens(&mut self) -> Vec<Token<'a>> {
        let (mut tokens, mut awaited) = (Vec::new(), Vec::new());
        let (mut parentheses, mut cases) = (0_usize, 0_usize);
        while let Some(token) = self.token() {
            let starts_command = !matches!(tokens.last(), Some(Token::Word(_)));
            match token {
                Token::Operator(operator @ ("<<" | "<<-")) => {
                    if let Some(Token::Word(delimiter)) = self.token() {
                        awaited.push((tokens.len(), delimiter, operator == "<<-"));
                        tokens.push(Token::HereDocument {
                            body: "",
                            expands: false,
                        });
                    }
                    continue;
                }
                Token::Operator("\n") => {
                    for (index, delimiter, indented) in awaited.drain(..) {
                        let bare = delimiter.replace(['\'', '"', '\\'], "");
                        let body = self.here_document(&bare, indented);
                        tokens[index] = Token::HereDocument {
                            body,
                            expands: bare == delimiter,
                        };
                    }
                }
                Token::Word("case") if starts_command => cases += 1,
                Token::Word("esac") => cases = cases.saturating_sub(1),
                Token::Operator("(") => parentheses += 1,
                Token::Operator(")") if parentheses > 0 => parentheses -= 1,
                Token::Operator(")") if self.nesting > 0 && cases == 0 => break,
                _ => {}
            }
            tokens.push(token);
        }
        tokens
    }

    fn token(&mut self) -> Option<Token<'a>> {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest().starts_with('#') {
            self.at += self.rest().find(['\n', '\r']).unwrap_or(self.rest().len());
        }
        // A terminal takes a carriage return for Enter.
        if self.eat("\r\n") || self.eat("\r") {
            return Some(Token::Operator("\n"));
        }
        let descriptor = self.rest().bytes().take_while(u8::is_ascii_digit).count();
        if self.rest()[descriptor..].starts_with(['<', '>']) {
            self.at += descriptor;
        }
        if let Some(operator) = self.operator() {
            self.at += operator.len();
            return Some(Token::Operator(operator));
        }
        let start = self.at;
        while !self.rest().is_empty()
            && !self.rest().starts_with([' ', '\t', '\r'])
            && self.operator().is_none()
        {
            if self.eat("=(") {
                self.nested(|lexer| drop(lexer.tokens()));
            } else {
                self.skip_piece(false);
            }
        }
        (self.at > start).then(|| Token::Word(&self.text[start..self.at]))
    }

    fn operator(&self) -> Option<&'static str> {
        let rest = self.rest();
        if !rest.starts_with(['<', '>', '|', '&', ';', '(', ')', '\n'])
            || matches!(rest.get(..2), Some("<(" | ">("))
        {
            return None;
        }
        OPERATORS
            .into_iter()
            .find(|operator| rest.starts_with(operator))
    }

    /// Without its last line there is no document: the `<<` may be a shift, so what follows is read as commands.
    fn here_document(&mut self, delimiter: &str, indented: bool) -> &'a str {
        if self.unclosed.contains(&"<<") {
            return "";
        }
        let (rest, mut length) = (self.rest(), 0);
        for line in rest.split_inclusive('\n') {
            let content = if indented {
                line.trim_start_matches('\t')
            } else {
                line
            };
            if content.trim_end_matches(['\n', '\r']) == delimiter {
                self.at += length + line.len();
                return &rest[..length];
            }
            length += line.len();
        }
        self.unclosed.push("<<");
        ""
    }

    fn skip_piece(&mut self, quoted: bool) {
        if !self
            .rest()
            .starts_with(['\\', '$', '<', '>', '`', '\'', '"'])
            || self.eat("\\")
        {
            self.skip_char();
        } else if self.eat("$(") || !quoted && (self.eat("<(") || self.eat(">(")) {
            self.nested(|lexer| drop(lexer.tokens()));
        } else if self.eat("${") {
            self.nested(|lexer| {
                while !lexer.rest().is_empty() && !lexer.eat("}") {
                    lexer.skip_piece(quoted);
                }
            });
        } else if self.skip_string("`")
            || !quoted
                && ["'", "\"", "$'", "$\""]
                    .into_iter()
                    .any(|q| self.skip_string(q))
        {
        } else if self.eat("$") {
            let special = self.rest().starts_with(['@', '*', '#', '?', '$', '!', '-']);
            self.at += if special { 1 } else { name_length(self.rest()) };
        } else {
            self.skip_char();
        }
    }

    fn skip_string(&mut self, opener: &'static str) -> bool {
        let start = self.at;
        if self.unclosed.contains(&opener) || !self.eat(opener) {
            return false;
        }
        let closer = opener.trim_start_matches('$');
        while !self.rest().is_empty() {
            if self.eat(closer) {
                return true;
            } else if closer == "\"" {
                self.skip_piece(true);
            } else {
                let _escaped = opener != "'" && self.eat("\\");
                self.skip_char();
            }
        }
        self.unclosed.push(opener);
        self.at = start;
        false
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self)) {
        if self.nesting == MAX_NESTING {
            self.at = self.text.len();
            return;
        }
        self.nesting += 1;
        read(self);
        self.nesting -= 1;
    }
}
