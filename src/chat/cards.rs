//! A request as a card: who asks, all that is asked, and what each button grants.

use serde::{Deserialize, Serialize};

use super::action::Action;
use super::card_body::{Body, option_line};
use super::post::{Button, Post, Tone};
use super::screens;
use crate::control::{Machine, Waiting};
use crate::model::{
    Answer, Answerer, Ask, Choice, Closing, Decision, Expect, Masking, Meaning, Outcome,
    Permission, Pick, Question, Request, Route, text,
};
use crate::state::ChatFiles;

const MOST_CHOICES: usize = 80;
const HIDDEN: &str = "🙈 A secret is hidden with •.";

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

/// What has become of the file that holds the whole of a long request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Whole {
    OnItsWay,
    Arrived,
    /// With the reason.
    Refused(String),
    /// It follows another copy of the card.
    Elsewhere,
    /// It goes with the card, to a surface that cannot lose it.
    Enclosed,
}

/// The card while it waits. Nothing can be approved on it until all of the request has arrived.
pub fn open(machine: &dyn Machine, files: &ChatFiles, waiting: &Waiting, whole: &Whole) -> Post {
    let Body {
        mut post,
        is_cut,
        has_hidden,
    } = Body::of(machine, waiting, Masking::Approval);
    let id = &waiting.request.group;
    if is_cut {
        post = post.line(match whole {
            Whole::OnItsWay => {
                "… the rest is on its way as a file. You can agree once it has arrived.".to_owned()
            }
            Whole::Elsewhere => {
                "… it is too long for this card, and gets one of its own.".to_owned()
            }
            Whole::Arrived | Whole::Enclosed => "… all of it is in the attached file.".to_owned(),
            Whole::Refused(why) => {
                format!("… the rest could not be sent ({why}), so it cannot be allowed from here.")
            }
        });
    }
    if is_cut && !matches!(whole, Whole::Arrived | Whole::Enclosed) {
        post.about.is_partial = true;
        let deny = Action::Answer {
            request: id.clone(),
            answer: Answer::Deny(None),
        };
        return post.row([Button::new("Deny", deny).toned(Tone::Stop)]);
    }
    if is_cut && *whole == Whole::Enclosed {
        post.upload = file(machine, waiting).upload;
    }
    if !has_hidden {
        return with_answers(post, files, &waiting.request);
    }
    with_answers(post.line(HIDDEN), files, &waiting.request)
        .row([Button::new("Reveal", Action::Reveal(id.clone()))])
}

/// The whole of a request that its card shows only the start of.
pub fn file(machine: &dyn Machine, waiting: &Waiting) -> Post {
    let Body {
        post, has_hidden, ..
    } = Body::as_file(machine, waiting, Masking::Approval);
    if has_hidden {
        post.with(|caption| caption.plain(HIDDEN))
    } else {
        post
    }
}

/// The request with its secrets, in a message that answers nothing.
pub fn revealed(machine: &dyn Machine, waiting: &Waiting) -> Post {
    let Body {
        mut post, is_cut, ..
    } = Body::of(machine, waiting, Masking::Revealed);
    if is_cut {
        post = Body::as_file(machine, waiting, Masking::Revealed).post;
    }
    post.line("Revealed. Answer on the card.")
}

fn with_answers(post: Post, files: &ChatFiles, request: &Request) -> Post {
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
    let Body { post, is_cut, .. } = Body::of(machine, was, Masking::Approval);
    let post = if is_cut { post.line("…") } else { post };
    post.with(|body| {
        body.plain(format!("\n\n{icon} "))
            .bold(outcome.to_string())
            .plain(from)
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
