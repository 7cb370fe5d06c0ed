//! Passwords that are known only by their place in a command.

use std::ops::Range;

use super::looks::{self, is_listed};
use super::masking::Masking;
use super::values::{self, stands_in};

/// Programs, and the flags after which they take a password.
const FLAGS: [(&str, &str); 9] = [
    (
        "sshpass login mongo mongosh mongodump mongorestore cqlsh cypher-shell import unlock-keychain",
        "-p",
    ),
    ("redis-cli valkey-cli", "-a"),
    (
        "sqlcmd mosquitto_pub mosquitto_sub zip unzip ipmitool bcp",
        "-P",
    ),
    (
        "ldapsearch ldapadd ldapmodify ldapwhoami add-generic-password",
        "-w",
    ),
    ("ssh-keygen", "-N"),
    ("enc", "-k"),
    ("secret", "--body"),
    ("secret", "-b"),
    ("plink pscp", "-pw"),
];
/// These take it with no space after `-p`.
const ATTACHED: &str = "mysql mysqldump mysqladmin mariadb mariadb-dump 7z 7za unrar sshpass";
const WITH_USER: &str = "curl wget http https xh lftp";
/// What is piped into one of these is a password.
const READERS: [&str; 6] = [
    "sudo -S",
    "chpasswd",
    "passwd --stdin",
    "-stdin",
    "secret set",
    "--with-token",
];

pub fn find(text: &str, masking: Masking) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut program = "";
    let mut earlier = 0..0;
    let value_at = |at: usize| {
        Some(values::read(text, at, &[], masking)).filter(|value| !stands_in(value.text))
    };
    for word in looks::runs(text, |byte| !byte.is_ascii_whitespace()) {
        let (this, last) = (&text[word.clone()], &text[earlier.clone()]);
        if text[earlier.end..word.start].contains('\n') && last != "\\" {
            program = "";
        }
        let is_flagged =
            |(programs, flag): &(&str, &str)| last == *flag && is_listed(programs, program);
        let value = if program.is_empty() {
            None
        } else if FLAGS.iter().any(is_flagged) {
            value_at(word.start)
        } else if this.starts_with("-p") && is_listed(ATTACHED, program) {
            value_at(word.start + 2)
        } else if is_listed("-u --user -a --auth", last) && is_listed(WITH_USER, program) {
            found.extend(user_and_password(text, word.start, masking));
            None
        } else if program == "htpasswd" && looks::rest_of_line(text, word.end).trim().is_empty() {
            value_at(word.start)
                .filter(|_| looks::start_of_line(text, word.start).contains('b'))
                .filter(|value| values::is_evident(value.text, super::names::Kind::Password))
        } else {
            None
        };
        found.extend(value.map(|value| value.range));
        if this == "|" && is_piped_password(text, &earlier) {
            found.extend(value_at(earlier.start).map(|value| after_colon(value.text, value.range)));
        }
        found.extend(in_pgpass(this).map(|password| word.end - password.len()..word.end));
        if matches!(this, "&&" | "||" | "|") || this.ends_with(';') {
            program = "";
        }
        let name = this.rsplit(['/', '(', '`', '"']).next().unwrap_or(this);
        if name.len() >= 2 && is_known(name) {
            program = name;
        }
        earlier = word;
    }
    found
}

fn is_known(name: &str) -> bool {
    let lists = FLAGS
        .iter()
        .map(|(programs, _)| *programs)
        .chain([ATTACHED, WITH_USER, "htpasswd"]);
    lists
        .filter(|list| list.contains(name))
        .any(|list| is_listed(list, name))
}

fn is_piped_password(text: &str, word: &Range<usize>) -> bool {
    let before = looks::start_of_line(text, word.start);
    let after = looks::rest_of_line(text, word.end);
    (before.contains("echo ") || before.contains("printf "))
        && READERS.iter().any(|reader| after.contains(reader))
}

/// A key can stand in the user's place, with no password.
fn user_and_password(text: &str, at: usize, masking: Masking) -> Option<Range<usize>> {
    let value = values::read(text, at, &[], masking);
    let (user, password) = value.text.split_once(':')?;
    if user.len() >= 16 && looks::is_generated(user) {
        return Some(value.range);
    }
    (!stands_in(password)).then(|| after_colon(value.text, value.range))
}

fn after_colon(text: &str, range: Range<usize>) -> Range<usize> {
    range.start + text.find(':').map_or(0, |colon| colon + 1)..range.end
}

/// `host:port:database:user:password`
fn in_pgpass(word: &str) -> Option<&str> {
    let mut fields = word.splitn(5, ':');
    let port = fields.nth(1)?;
    let (database, user, password) = (fields.next()?, fields.next()?, fields.next()?);
    let is_port = port == "*" || (port.len() >= 4 && port.parse::<u16>().is_ok());
    let is_name = |field: &str| field == "*" || !looks::is_hex(field);
    (is_port && is_name(database) && is_name(user) && !stands_in(password)).then_some(password)
}
