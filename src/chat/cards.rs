//! A request as a card: who asks, all that is asked, and what each button grants.

use serde::{Deserialize, Serialize};

use super::action::Action;
use super::post::{Button, Post, Tone};
use super::{markdown, screens};
use crate::config::tilde;
use crate::control::{Machine, Waiting};
use crate::model::{
    Answer, Answerer, Ask, Choice, Closing, Decision, Expect, Meaning, Outcome, Permission, Pick,
    Question, Request, Rich, Route, State, Subject, text,
};
use crate::state::ChatFiles;

/// What a card shows before the rest goes into a file. It leaves room for the grant and the outcome.
const ROOM: usize = 3000;
const MOST_CHOICES: usize = 80;

/// How far the owner has got through a request's questions.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    pub answered: Vec<Pick>,
    pub ticked: Vec<String>,
}

/// The requests that have a card to answer, oldest first.
pub fn answerable(machine: &dyn Machine) -> Vec<Waiting> {
    let mut all = machine.waiting();
    all.retain(|Waiting { request, .. }| {
        request.prompt.ask != Ask::Reply && request.route != Route::Expected
    });
    all
}

/// The card while it waits. Its attachment is made only if `with_file`, since that can be megabytes.
pub fn open(machine: &dyn Machine, files: &ChatFiles, waiting: &Waiting, with_file: bool) -> Post {
    let request = &waiting.request;
    let id = &request.group;
    let answer = |label: &str, answer: Answer| {
        Button::new(
            label,
            Action::Answer {
                request: id.clone(),
                answer,
            },
        )
    };
    let yes_and_no = |yes: &str, no: &str| {
        [
            answer(yes, Answer::Allow).toned(Tone::Go),
            answer(no, Answer::Deny(None)).toned(Tone::Stop),
        ]
    };
    let post = body(machine, waiting, with_file);
    match &request.prompt.ask {
        Ask::Permission(Permission {
            grant: Some(grant), ..
        }) if grant.len() <= 400 => {
            let post = post
                .line(format!(
                    "\n“Allow for session” covers: {}",
                    text::visible(grant)
                ))
                .line("Reply to deny and say why.");
            post.row(yes_and_no("Allow", "Deny"))
                .row([answer("Allow for session", Answer::AllowSession)])
        }
        Ask::Permission(_) => post
            .line("\nReply to deny and say why.")
            .row(yes_and_no("Allow", "Deny")),
        Ask::Plan => post
            .line("\nReply with changes, or:")
            .row(yes_and_no("Approve", "Reject")),
        Ask::Confirm => post.row(yes_and_no("Yes", "No")),
        Ask::Questions(questions) => {
            let progress = files.progress::<Progress>().get(id).unwrap_or_default();
            let step = progress.answered.len();
            questions
                .get(step)
                .into_iter()
                .fold(post, |post, question| {
                    ask_one(post, request, question, step, &progress)
                })
        }
        Ask::Dialog { choices, .. } => offer_choices(post, request, choices),
        Ask::Reply => post,
    }
}

/// The card once it is over: its outcome, and no buttons.
pub fn closed(machine: &dyn Machine, was: &Waiting, Closing { outcome, by, .. }: &Closing) -> Post {
    let icon = match outcome {
        Outcome::Taken(Decision::Deny) => "❌",
        Outcome::Taken(_) => "✅",
        Outcome::Sent(_) => "📨",
        _ => "▫️",
    };
    let from = match by {
        Some(Answerer::Desk) => " (by a command at the desk)".into(),
        Some(Answerer::Other(name)) => format!(" ({name})"),
        Some(Answerer::Chat(_)) | None => String::new(),
    };
    body(machine, was, false).with(|body| {
        body.plain(format!("\n\n{icon} "))
            .bold(outcome.to_string())
            .plain(from)
    })
}

fn body(machine: &dyn Machine, Waiting { request, session }: &Waiting, with_file: bool) -> Post {
    let (ask, said) = (&request.prompt.ask, &request.prompt.text);
    let icon = match ask.state() {
        State::Permission if *ask == Ask::Plan => "📋",
        State::Permission => "🔐",
        State::Question => "❓",
        _ => "☰",
    };

    let mut post = session.as_ref().map_or_else(
        || Post::new(Rich::from("❓ ").bold("A script asks")),
        |session| Post::from(session, icon),
    );
    post.about.request = Some(request.group.clone());
    post.about.keys = Some(Expect::Request(request.group.clone()));
    post = post.line(text::visible(&tilde(&request.cwd)));
    if let Some(danger) = &request.danger {
        post = post.with(|body| {
            body.plain(if danger.held { "\n⛔ " } else { "\n⚠️ " })
                .bold(text::brief(&danger.reason, 300))
        });
    }
    let post = match ask {
        Ask::Permission(permission) => {
            permit(post, permission, said, request.prompt.subagent.is_some())
        }
        Ask::Plan => post
            .line("Plan to approve:\n\n")
            .with(|body| body.join(markdown::render(said))),
        Ask::Dialog { .. } => post.block(
            if said.is_empty() {
                "(a dialog with no title)"
            } else {
                said
            },
            "",
        ),
        Ask::Questions(questions) => {
            let post = if said.is_empty() {
                post
            } else {
                post.line(format!("\n{}", text::visible(said)))
            };
            questions.iter().fold(post, describe)
        }
        Ask::Confirm | Ask::Reply => post.line(format!("\n{}", text::visible(said))),
    };
    let whole = |shown: &Rich| match with_file.then(|| machine.whole_text(request)).flatten() {
        Some(whole) if !matches!(ask, Ask::Questions(_)) => text::visible(&whole),
        Some(whole) if request.long => text::visible(&whole),
        _ => shown.text().to_owned(),
    };
    let post = post.fitted(
        ROOM,
        if *ask == Ask::Plan {
            "plan.md"
        } else {
            "request.txt"
        },
        whole,
    );
    Post {
        upload: post.upload.filter(|_| with_file),
        ..post
    }
}

fn permit(post: Post, permission: &Permission, said: &str, by_subagent: bool) -> Post {
    let who = if by_subagent {
        "A subagent wants"
    } else {
        "Wants"
    };
    let (wish, language) = match &permission.subject {
        Subject::Command => ("to run:".into(), "sh"),
        Subject::Edit(paths) => (
            format!(
                "to change {}:",
                paths
                    .iter()
                    .map(|path| tilde(path))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            "diff",
        ),
        Subject::Read(_) => ("to read:".into(), ""),
        Subject::Other => (format!("to use {}:", permission.tool), "json"),
    };
    let post = post
        .line(text::visible(&format!("{who} {wish}")))
        .block(if said.is_empty() { "(empty)" } else { said }, language);
    permission.reason.iter().fold(post, |post, reason| {
        post.with(|body| {
            body.plain("\n")
                .styled(text::brief(reason, 300), crate::model::Format::Italic)
        })
    })
}

fn describe(post: Post, question: &Question) -> Post {
    let post = if question.text.is_empty() {
        post
    } else {
        post.with(|body| body.plain("\n\n").bold(text::visible(&question.text)))
    };
    let explained = question
        .options
        .iter()
        .any(|option| !option.detail.is_empty() || option.label.chars().count() > 30);
    let options = question.options.iter().filter(|_| explained);
    options.fold(post, |post, option| {
        post.line(option_line(&option.label, &option.detail))
    })
}

fn option_line(label: &str, detail: &str) -> String {
    text::visible(&if detail.is_empty() {
        format!("• {label}")
    } else {
        format!("• {label}: {detail}")
    })
}

fn ticked(label: &str, tick: Option<bool>) -> String {
    tick.map_or_else(
        || label.to_owned(),
        |on| format!("{} {label}", if on { "☑" } else { "☐" }),
    )
}

fn ask_one(
    post: Post,
    request: &Request,
    question: &Question,
    step: usize,
    progress: &Progress,
) -> Post {
    let choose = |label: Option<&String>| Action::Choose {
        request: request.group.clone(),
        step,
        label: label.cloned(),
    };
    let so_far: Vec<String> = progress
        .answered
        .iter()
        .map(|pick| pick.all().join(", "))
        .collect();
    let post = if step > 0 {
        post.line(format!(
            "\nSo far: {}",
            text::brief(&so_far.join("; "), 300)
        ))
    } else {
        post
    };
    let is_one_of_many = matches!(&request.prompt.ask, Ask::Questions(all) if all.len() > 1);
    let post = if is_one_of_many {
        post.line(format!(
            "\nQuestion {}: {}",
            step + 1,
            text::brief(&question.text, 200)
        ))
    } else {
        post.line("")
    };
    let post = if question.several {
        post.line("Tick all that apply, then tap Done.")
    } else {
        post
    };
    let post = if question.takes_words {
        post.line("Reply to answer in your own words.")
    } else {
        post
    };
    let button = |label: &String| {
        Button::new(
            ticked(
                label,
                question.several.then(|| progress.ticked.contains(label)),
            ),
            choose(Some(label)),
        )
    };
    let post = post.rows(
        question
            .options
            .iter()
            .take(90)
            .map(|option| button(&option.label)),
        1,
    );
    let decline = Button::new(
        "Decline",
        Action::Answer {
            request: request.group.clone(),
            answer: Answer::Deny(None),
        },
    );
    let done = question
        .several
        .then(|| Button::new("Done", choose(None)).toned(Tone::Go));
    post.row(
        done.into_iter()
            .chain((!question.takes_words && request.session.is_some()).then_some(decline)),
    )
}

fn offer_choices(post: Post, request: &Request, choices: &[Choice]) -> Post {
    let Some(session) = &request.session else {
        return post;
    };
    if choices.is_empty() {
        return screens::key_pad(post, session, Expect::Request(request.group.clone()), false);
    }
    // A button has room for few words, and all that it grants must be readable.
    let unabridged = choices
        .iter()
        .filter(|choice| !choice.detail.is_empty() || choice.label.chars().count() > 30);
    let lines: Vec<String> = unabridged
        .map(|choice| option_line(&choice.label, &text::clip(&choice.detail, 80)))
        .collect();
    let post = if lines.is_empty() {
        post
    } else {
        post.line(text::clip(&lines.join("\n"), 800))
    };
    let post = if choices
        .iter()
        .any(|choice| choice.meaning == Meaning::FreeText)
    {
        post.line("Reply to answer in your own words.")
    } else {
        post
    };
    let button = |choice: &Choice| {
        let action = Action::Answer {
            request: request.group.clone(),
            answer: Answer::Picks(vec![Pick::label(&choice.label)]),
        };
        Button::new(ticked(&choice.label, choice.ticked), action).toned(
            if choice.meaning == Meaning::Deny {
                Tone::Stop
            } else {
                Tone::Plain
            },
        )
    };
    let buttons = choices
        .iter()
        .filter(|choice| choice.meaning != Meaning::FreeText)
        .take(MOST_CHOICES)
        .map(button);
    post.rows(buttons, 1)
        .row([Button::new("Screen and keys", Action::screen(session))])
}
