//! What a card says: who asks, where, and all that is asked.

use super::markdown;
use super::post::{Post, Upload};
use crate::config::tilde;
use crate::control::{Machine, Waiting};
use crate::model::{
    Ask, Expect, Format, Masking, Permission, Prompt, Question, Rich, State, Subject, text,
};

/// What a card shows before the rest goes into a file. It leaves room for the grant and the outcome.
const ROOM: usize = 3000;

pub struct Body {
    pub post: Post,
    pub is_cut: bool,
    pub has_hidden: bool,
}

impl Body {
    pub fn of(machine: &dyn Machine, waiting: &Waiting, masking: Masking) -> Self {
        let prompt = &waiting.request.prompt;
        let post = heading(waiting, masking);
        let shown = prompt.masked(|text| post.mask(machine, text));
        let mut post = described(post, &shown);
        let is_cut = waiting.request.long || post.body.units() > ROOM;
        post.body = post.body.start(ROOM);
        Self {
            post,
            is_cut,
            has_hidden: shown != *prompt,
        }
    }

    pub fn as_file(machine: &dyn Machine, waiting: &Waiting, masking: Masking) -> Self {
        let mut post = heading(waiting, masking);
        let whole = Prompt {
            text: machine.whole_text(&waiting.request).unwrap_or_default(),
            ..waiting.request.prompt.clone()
        };
        let shown = whole.masked(|text| post.mask(machine, text));
        let (name, text) = match shown.ask {
            Ask::Plan => ("plan.md", text::visible(&shown.text)),
            Ask::Questions(_) => (
                "request.txt",
                described(post.clone(), &shown).body.text().to_owned(),
            ),
            _ => ("request.txt", text::visible(&shown.described())),
        };
        post.upload = Some(Upload::Text {
            name: name.to_owned(),
            text: text.into(),
        });
        post.body = Rich::default();
        Self {
            post,
            is_cut: false,
            has_hidden: shown != whole,
        }
    }
}

fn heading(Waiting { request, session }: &Waiting, masking: Masking) -> Post {
    let ask = &request.prompt.ask;
    let icon = match ask.state() {
        State::Permission if *ask == Ask::Plan => "📋",
        State::Permission => "🔐",
        State::Question => "❓",
        _ => "☰",
    };
    let mut post = match session {
        Some(session) => Post::from(session, icon),
        None => Post::new(Rich::from("❓ ").bold("A script asks")),
    };
    // A plan or a question is prose, in which nothing is run.
    let is_prose = matches!(ask, Ask::Plan | Ask::Questions(_));
    post.masking = if is_prose && masking == Masking::Approval {
        Masking::Text
    } else {
        masking
    };
    post.about.request = Some(request.group.clone());
    post.about.keys = Some(Expect::Request(request.group.clone()));
    post = post.line(text::visible(&request.place(tilde)));
    match &request.danger {
        Some(danger) => post.with(|body| {
            body.plain(if danger.held { "\n⛔ " } else { "\n⚠️ " })
                .bold(text::brief(&danger.reason, 300))
        }),
        None => post,
    }
}

fn described(post: Post, prompt: &Prompt) -> Post {
    let said = prompt.text.as_str();
    match &prompt.ask {
        Ask::Permission(permission) => permit(post, permission, said, prompt.subagent.is_some()),
        Ask::Plan => post
            .line("Plan to approve:\n\n")
            .with(|body| body.join(markdown::render(said))),
        Ask::Dialog { .. } if said.is_empty() => post.block("(a dialog with no title)", ""),
        Ask::Dialog { .. } => post.block(said, ""),
        Ask::Questions(questions) if said.is_empty() => questions.iter().fold(post, describe),
        Ask::Questions(questions) => questions
            .iter()
            .fold(post.line(format!("\n{}", text::visible(said))), describe),
        Ask::Confirm | Ask::Reply => post.line(format!("\n{}", text::visible(said))),
    }
}

fn permit(mut post: Post, permission: &Permission, said: &str, by_subagent: bool) -> Post {
    let who = if by_subagent {
        "A subagent wants"
    } else {
        "Wants"
    };
    let (wish, language) = match &permission.subject {
        Subject::Command => ("to run:".into(), "sh"),
        Subject::Edit(_) => ("to make this change:".into(), "diff"),
        Subject::Read(_) => ("to read:".into(), ""),
        Subject::Search(_) | Subject::Other => (format!("to use {}:", permission.tool), "json"),
    };
    post = post.line(text::visible(&format!("{who} {wish}")));
    for change in &permission.changes {
        post = post.with(|body| body.plain("\n").bold(text::visible(&change.heading(tilde))));
    }
    post = post.block(if said.is_empty() { "(empty)" } else { said }, language);
    if permission.changes.iter().any(|change| change.hides_values) {
        post = post.line("🙈 The values that this secret file holds now are hidden with •.");
    }
    match &permission.reason {
        Some(reason) => post.with(|body| {
            body.plain("\n")
                .styled(text::brief(reason, 300), Format::Italic)
        }),
        None => post,
    }
}

fn describe(post: Post, question: &Question) -> Post {
    let post = if question.text.is_empty() {
        post
    } else {
        post.with(|body| body.plain("\n\n").bold(text::visible(&question.text)))
    };
    let explained = post.masking == Masking::Revealed
        || question
            .options
            .iter()
            .any(|option| !option.detail.is_empty() || option.label.chars().count() > 30);
    let options = question.options.iter().filter(|_| explained);
    options.fold(post, |post, option| {
        post.line(option_line(&option.label, &option.detail))
    })
}

pub fn option_line(label: &str, detail: &str) -> String {
    text::visible(&if detail.is_empty() {
        format!("• {label}")
    } else {
        format!("• {label}: {detail}")
    })
}
