use std::process::ExitCode;

use clap::Parser;
use serde_json::json;

use super::{print, print_json};
use crate::config::tilde;
use crate::control::{Machine, Waiting};
use crate::model::{Answer, Ask, Consent, Failure, Pick, Result, Route, text};

/// List the requests that are waiting, or answer one
#[derive(Parser)]
#[command(
    name = "ac-answer",
    version,
    after_long_help = "\
Examples:
  ac-answer
  ac-answer r3f9 allow
  ac-answer r3f9 deny --text 'use the staging database'
  ac-answer r3f9 2 1,3

Exit status:
  0  done
  1  failed
  2  usage, or an answer that does not fit the request
  3  refused
  4  no such request, or it has been answered
  6  held by the guard"
)]
pub struct Arguments {
    /// A request's id, or the start of it
    id: Option<String>,
    /// allow, session, deny, or an option's number for each question in turn; 1,3 ticks several
    answer: Vec<String>,
    /// Why it is denied, or the answer in words to the question that has no number
    #[arg(long, requires = "id", allow_hyphen_values = true)]
    text: Option<String>,
    /// Allow a command that the guard holds
    #[arg(long)]
    force: bool,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

pub fn main() -> ExitCode {
    super::execute(run)
}

fn run(arguments: Arguments) -> Result<()> {
    let machine = super::machine()?;
    let Some(id) = &arguments.id else {
        // Listing is what finds the dialogs that no hook reports.
        machine.list()?;
        let mut all = machine
            .waiting()
            .into_iter()
            .filter(|waiting| waiting.request.route != Route::Expected);
        return all.try_for_each(|waiting| show(&*machine, &waiting, arguments.json));
    };
    let waiting = machine.request(id)?;
    let request = &waiting.request;
    if arguments.answer.is_empty() && arguments.text.is_none() {
        return show(&*machine, &waiting, arguments.json);
    }
    let answer = parse(&request.prompt.ask, &arguments.answer, arguments.text)?;
    let outcome = machine.answer(&request.group, &answer, &Consent::forced(arguments.force))?;
    if arguments.json {
        print_json(&json!({"id": request.group, "outcome": outcome.to_string()}))
    } else {
        print(outcome)
    }
}

fn show(machine: &dyn Machine, Waiting { request, session }: &Waiting, json: bool) -> Result<()> {
    let whole = crate::model::Prompt {
        text: machine.whole_text(request).unwrap_or_default(),
        ..request.prompt.clone()
    };
    let (ask, text) = (&whole.ask, whole.described());
    let session = session.as_ref();
    let questions = if let Ask::Questions(questions) = ask {
        &questions[..]
    } else {
        &[]
    };
    let danger = request.danger.as_ref().map(|danger| &danger.reason);
    if json {
        let (options, number) = (
            ask.options().concat(),
            session.map(|session| session.number),
        );
        let (id, session, kind) = (&request.group, &request.session, ask.kind());
        return print_json(
            &json!({"id": id, "session": session, "kind": kind, "text": text, "options": options, "number": number, "questions": questions, "danger": danger, "cwd": (!request.is_cwd_unknown).then(|| request.cwd.to_string_lossy())}),
        );
    }
    let heading = format!(
        "{}  {}  {}  {}",
        request.group,
        session.map_or("a script".into(), |session| session.label()),
        ask.kind(),
        request.place(tilde)
    );
    let numbered = |labels: &Vec<String>| match ask {
        Ask::Questions(_) | Ask::Dialog { .. } => labels
            .iter()
            .zip(1..)
            .map(|(label, number)| format!("{number}) {label}"))
            .collect::<Vec<_>>()
            .join("  "),
        _ => labels.join(" | "),
    };
    let options: Vec<String> = ask
        .options()
        .iter()
        .map(|labels| format!("→ {}", numbered(labels)))
        .collect();
    let lines = text
        .lines()
        .map(str::to_owned)
        .chain(danger.map(|reason| format!("! {reason}")))
        .chain(options);
    print(text::visible(
        &lines.fold(heading, |all, line| format!("{all}\n    {line}")),
    ))
}

fn parse(ask: &Ask, words: &[String], text: Option<String>) -> Result<Answer> {
    let lists = ask.options();
    let chosen = |list: usize, word: &str| {
        let label = word
            .parse::<usize>()
            .ok()
            .and_then(|number| lists.get(list)?.get(number.checked_sub(1)?));
        label.cloned().ok_or_else(|| {
            Failure::Usage.because(format!(
                "`{word}` is not allow, session, deny or the number of an option"
            ))
        })
    };
    let by_label = matches!(ask, Ask::Questions(_) | Ask::Dialog { .. });
    let verb = match words {
        [] => return ask.in_words(&text.unwrap_or_default()),
        [word] if word.parse::<usize>().is_ok() && !by_label => chosen(0, word)?,
        _ => words.join(" "),
    };
    match (verb.as_str(), &text) {
        ("deny" | "no", _) => return Ok(Answer::Deny(text)),
        ("allow" | "yes" | "session", Some(_)) => {
            return Failure::Usage.err("--text goes with deny, or answers a question");
        }
        ("allow" | "yes", None) => return Ok(Answer::Allow),
        ("session", None) => return Ok(Answer::AllowSession),
        _ => {}
    }
    // Numbers beyond the last question belong to it.
    let mut picks = vec![Pick::default(); lists.len().max(1)];
    for (position, word) in words.iter().enumerate() {
        let list = position.min(picks.len() - 1);
        for number in word.split(',') {
            picks[list].labels.push(chosen(list, number)?);
        }
    }
    picks[words.len().min(lists.len().saturating_sub(1))].words = text;
    Ok(Answer::Picks(picks))
}
