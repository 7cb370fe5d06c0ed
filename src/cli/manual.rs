//! Man pages and completions, made from the commands' own definitions.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use crate::config;
use crate::model::{Context, Result};

const OVERVIEW: &str = include_str!("../../man/ac-tools.7");
/// Fixed, so that the pages change only when the commands do.
const DATE: &str = "2027-01-02";

pub struct Page {
    /// Where it is kept in the repository, and where it is installed under a data directory.
    pub kept: String,
    pub installed: String,
    pub text: String,
}

fn commands(ctl: Command) -> [Command; 14] {
    use super::{anchor, answer, ask, guard, hook, ls, poll, screen, send, serve, tab, top, wait};
    [
        anchor::Arguments::command(),
        answer::Arguments::command(),
        ask::Arguments::command(),
        ctl,
        guard::Arguments::command(),
        hook::Arguments::command(),
        ls::Arguments::command(),
        poll::Arguments::command(),
        screen::Arguments::command(),
        send::Arguments::command(),
        serve::Arguments::command(),
        tab::Arguments::command(),
        top::Arguments::command(),
        wait::Arguments::command(),
    ]
}

/// `ac-ctl` installs these, so it passes its own definition in.
pub fn pages(ctl: Command) -> Result<Vec<Page>> {
    let mut pages = vec![Page {
        kept: "man/ac-tools.7".into(),
        installed: "man/man7/ac-tools.7".into(),
        text: OVERVIEW.into(),
    }];
    for mut command in commands(ctl) {
        let name = command.get_name().to_owned();
        let text = man_page(&command).context("cannot render a man page")?;
        pages.push(Page {
            kept: format!("man/{name}.1"),
            installed: format!("man/man1/{name}.1"),
            text,
        });
        for (shell, kept, installed) in [
            (
                Shell::Bash,
                format!("{name}.bash"),
                format!("bash-completion/completions/{name}"),
            ),
            (
                Shell::Zsh,
                format!("_{name}"),
                format!("zsh/site-functions/_{name}"),
            ),
            (
                Shell::Fish,
                format!("{name}.fish"),
                format!("fish/vendor_completions.d/{name}.fish"),
            ),
        ] {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command, &name, &mut script);
            pages.push(Page {
                kept: format!("completions/{kept}"),
                installed,
                text: String::from_utf8_lossy(&script).into(),
            });
        }
    }
    Ok(pages)
}

/// One page for a command with all its subcommands, where clap_mangen would make one for each.
fn man_page(command: &Command) -> std::io::Result<String> {
    let escaped = |text: &str| text.replace('\\', "\\e").replace('-', "\\-");
    let man = clap_mangen::Man::new(command.clone().disable_help_subcommand(true))
        .title(command.get_name().to_uppercase())
        .date(DATE)
        .source("ac-tools")
        .manual("ac-tools");
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    let mut page = String::from_utf8_lossy(&page).into_owned();

    let mut pending: Vec<(String, Command)> = command
        .get_subcommands()
        .map(|sub| (command.get_name().to_owned(), sub.clone()))
        .collect();
    page += if pending.is_empty() {
        ""
    } else {
        ".SH COMMANDS\n"
    };
    while !pending.is_empty() {
        let (parent, sub) = pending.remove(0);
        let name = format!("{parent} {}", sub.get_name());
        let template = "{about}\n{usage}\n{positionals}\n{options}";
        let help = sub
            .clone()
            .bin_name(&name)
            .disable_help_flag(true)
            .help_template(template)
            .render_help()
            .to_string();
        let lines: Vec<&str> = help
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty())
            .collect();
        page += &format!(
            ".SS {}\n{}.\n.PP\n.nf\n{}\n.fi\n",
            escaped(&name),
            escaped(lines[0]),
            escaped(&lines[1..].join("\n"))
        );
        pending.splice(
            ..0,
            sub.get_subcommands()
                .map(|inner| (name.clone(), inner.clone())),
        );
    }
    for section in command
        .get_after_long_help()
        .map(ToString::to_string)
        .unwrap_or_default()
        .split("\n\n")
    {
        let (title, body) = section.split_once(":\n").unwrap_or_default();
        page += &format!(
            ".SH {}\n.nf\n{}\n.fi\n",
            title.to_uppercase(),
            escaped(body)
        );
    }
    Ok(tidy(&(page + ".SH SEE ALSO\n.BR ac\\-tools (7)\n")))
}

/// Wraps long lines of prose and drops empty requests, as `mandoc -T lint` wants.
fn tidy(page: &str) -> String {
    let (mut lines, mut verbatim): (Vec<String>, bool) = (Vec::new(), false);
    for line in page.lines().map(str::trim_end) {
        verbatim = (verbatim || line == ".nf") && line != ".fi";
        let is_break = |line: &str| matches!(line, "" | ".br" | ".PP");
        let is_repeat = (is_break(line) && lines.last().is_some_and(|last| is_break(last)))
            || (line.starts_with(".i") || line.starts_with(".el"))
                && lines.iter().any(|old| old == line);
        if matches!(line, ".SH" | ".TP") || line.starts_with(".SH ") {
            lines.pop_if(|last| is_break(last));
        }
        match line {
            _ if is_repeat || line.is_empty() => {}
            _ if verbatim
                || line.starts_with('.')
                || line.starts_with("\\fB")
                || line.starts_with(['[', '<']) =>
            {
                lines.push(line.into())
            }
            _ => {
                let mut wrapped = vec![String::new()];
                for word in line.split(' ') {
                    match wrapped.last_mut().filter(|last| {
                        last.len() + word.len() < 78 || word.starts_with(['.', '\''])
                    }) {
                        Some(last) => *last = format!("{last} {word}").trim_start().into(),
                        None => wrapped.push(word.into()),
                    }
                }
                lines.extend(wrapped);
            }
        }
    }
    lines.join("\n") + "\n"
}

pub fn usual_place() -> PathBuf {
    config::variable("XDG_DATA_HOME").unwrap_or_else(|| config::home().join(".local/share"))
}

pub fn install(root: &Path, pages: &[Page]) -> Result<()> {
    for page in pages {
        let path = root.join(&page.installed);
        let written = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, &page.text));
        written.context(format_args!("cannot write {}", path.display()))?;
    }
    Ok(())
}

pub fn uninstall(root: &Path, pages: &[Page]) -> Result<()> {
    let mut present = pages
        .iter()
        .map(|page| root.join(&page.installed))
        .filter(|path| path.exists());
    present.try_for_each(|path| {
        fs::remove_file(&path).context(format_args!("cannot remove {}", path.display()))
    })
}

pub fn is_installed(root: &Path, pages: &[Page]) -> bool {
    pages.iter().all(|page| root.join(&page.installed).exists())
}
