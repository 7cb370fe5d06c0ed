//! What the owner is told without being asked anything.

use std::path::Path;

use super::action::Action;
use super::post::{Button, Post, Tone, Upload};
use super::{markdown, screens};
use crate::control::{Account, Attachment, Machine, NewsEvent};
use crate::model::{News, Resume, Session, Tally, TurnId, span, text};

/// Up to three messages; anything longer reads better as a file.
const ROOM: usize = 11_000;
const LARGEST_PHOTO: usize = 10_000_000;

/// Only errors and decisions make a sound, and finished turns while away.
pub fn post(machine: &dyn Machine, event: &NewsEvent) -> Post {
    let NewsEvent {
        session,
        what: notice,
        ..
    } = event;
    let headed = |icon: &str| {
        let Some(session) = session else {
            return Post::new(icon);
        };
        let mut post = Post::from(session, icon);
        post.about.reply = notice.reply.clone();
        post
    };
    let with_pad = |post: Post| match session {
        Some(session) if session.pane.is_some() => {
            screens::key_pad(post, &session.id, notice.keys.clone(), false)
        }
        _ => post,
    };
    let masked = |text: &str| headed("").mask(machine, text);
    let away = machine.standing().away;
    let (mut post, sound) = match &notice.news {
        News::Finished {
            message,
            goes_on: true,
            ..
        } => (
            with_answer(
                headed("⚙️").line("Still at work. So far:"),
                &masked(message),
            ),
            false,
        ),
        News::Finished { message, turn, .. } => {
            let post = with_answer(headed("✅"), &masked(message));
            match session
                .as_ref()
                .zip(*turn)
                .filter(|_| text::asks_to_go_on(message))
            {
                Some((session, turn)) => (post.row(go_on(session, turn)), away),
                None => (post, away),
            }
        }
        News::Quiet(screen) => (
            headed("✅")
                .line("It has finished. Its screen:")
                .block(screen, ""),
            away,
        ),
        News::Error(message) => (headed("🛑").line(text::visible(&masked(message))), true),
        News::Stuck(screen) => {
            let waited = span(machine.settings().attention.stuck_after.0);
            let post = headed("🐌").line(format!(
                "It is working, but nothing has changed for {waited}."
            ));
            (with_pad(post.block(screen, "")), true)
        }
        News::NeedsDesk(what) => (
            with_pad(
                headed("❓")
                    .line("It is waiting for you in its own window:")
                    .block(&masked(what), ""),
            ),
            true,
        ),
        News::Automatic(action) => (
            headed("🤖").line(format!(
                "Automatically {}",
                text::brief(&masked(action), 250)
            )),
            false,
        ),
        News::Message { text, .. } if text.trim().is_empty() => return Post::default(),
        News::Message { text, .. } => (announcement(&masked(text)), true),
    };
    if post.upload.is_none() {
        post = post.fitted(ROOM + 1000, "message.txt", |body| body.text().to_owned());
    }
    if let Some(counted) = counted(notice.stands_for) {
        post = post.line(counted);
    }
    if notice.at.elapsed().as_secs() > 120 {
        post = post.line(format!("\n(at {})", notice.at.clock()));
    }
    post.sound = sound && !session.as_ref().is_some_and(|session| session.muted);
    post
}

/// A file that comes with a notice.
pub fn enclosure(machine: &dyn Machine, event: &NewsEvent, path: &Path) -> Post {
    let heading = event
        .session
        .as_ref()
        .map_or(Post::new("📎"), |session| Post::from(session, "🖼"));
    let file = match machine.enclosure(&event.what, path) {
        Ok(file) => file,
        Err(error) => return heading.failing(&error),
    };
    match &event.what.news {
        News::Message { text, .. } => Post {
            upload: Some(Upload::Document(file.into())),
            sound: text.trim().is_empty(),
            ..heading
        },
        _ => Post {
            upload: Some(as_picture(file)),
            ..heading
        },
    }
}

/// Several short messages of scripts, as one.
pub fn joined(events: &[NewsEvent]) -> Post {
    let mut post = Post::new(format!("📣 {} messages:", events.len()));
    for event in events {
        if let News::Message { text, .. } = &event.what.news {
            post = post.line(format!(
                "\n{}  {}",
                event.what.at.clock(),
                text::visible(text.trim())
            ));
        }
    }
    Post {
        sound: true,
        ..post
    }
}

fn counted(Tally { turns, others }: Tally) -> Option<String> {
    let some = |count: u32, what: &str| {
        (count > 0).then(|| format!("{count} {what}{}", if count == 1 { "" } else { "s" }))
    };
    let parts: Vec<String> = [
        some(turns, "earlier finished turn"),
        some(others, "other notice"),
    ]
    .into_iter()
    .flatten()
    .collect();
    (!parts.is_empty()).then(|| format!("\n(This also stands for {}.)", parts.join(" and ")))
}

/// More rounds are typed into its pane, so they need one.
fn go_on(session: &Session, turn: TurnId) -> Vec<Button> {
    let button = |label: &str, keeps_going: bool| {
        Button::new(
            label,
            Action::Continue {
                session: session.id.clone(),
                turn,
                keeps_going,
            },
        )
    };
    let mut buttons = vec![button("Continue", false).toned(Tone::Go)];
    if session.pane.is_some() {
        buttons.push(button("Keep going", true));
    }
    buttons
}

fn with_answer(post: Post, message: &str) -> Post {
    let said = if message.trim().is_empty() {
        "(The turn ended with no message.)".into()
    } else {
        markdown::render(&text::clip(message, ROOM * 3))
    };
    let is_long = said.units() > ROOM || message.chars().nth(ROOM * 3).is_some();
    let post = post.with(|body| body.plain("\n\n").join(said));
    if is_long {
        post.fitted(3500, "answer.md", |_| message.to_owned())
    } else {
        post
    }
}

fn announcement(words: &str) -> Post {
    let post = Post::new("📣 ");
    let start = text::clip(words, 4000);
    let post = if start.trim_end().contains('\n') {
        post.block(&start, "")
    } else {
        post.with(|body| body.plain(text::visible(start.trim())))
    };
    post.fitted(3500, "message.txt", |_| words.to_owned())
}

fn as_picture(file: Attachment) -> Upload {
    if file.bytes.len() <= LARGEST_PHOTO {
        Upload::Picture(file.into())
    } else {
        Upload::Document(file.into())
    }
}

/// One card for all of an account's stalled sessions.
pub fn limit_card(account: &Account) -> Post {
    let until = account
        .resets_at()
        .map_or("It does not say when it resets.".into(), |at| {
            format!("It resets at {}.", at.clock())
        });
    let post = Post::new("⏳ ").with(|body| {
        body.bold(format!("{} is at its usage limit.", account.title))
            .line(until)
    });
    let resume = |session: &Session| session.turn.stall().map(|stall| stall.resume);
    let post = account.stalled.iter().take(40).fold(post, |post, session| {
        let plan = match (
            resume(session),
            session.turn.resumes_at().filter(|_| account.resumes),
        ) {
            (Some(Resume::ByItself), _) => "resumes by itself".into(),
            (Some(Resume::Tried), _) => "has had its one try".into(),
            (_, Some(at)) => format!("will be resumed at {}", at.clock()),
            (_, None) => "will not be resumed".into(),
        };
        post.line(format!("{} {plan}", session.label()))
    });

    let ours: Vec<&Session> = account
        .stalled
        .iter()
        .filter(|session| matches!(resume(session), Some(Resume::Ours | Resume::Cancelled)))
        .take(40)
        .collect();
    if !account.resumes || account.resets_at().is_none() {
        return Post {
            sound: true,
            ..post
        };
    }
    let is_on = |session: &Session| resume(session) == Some(Resume::Ours);
    let toggle = |session: &&Session| {
        let label = format!(
            "{} {}",
            if is_on(session) { "☑" } else { "☐" },
            session.label()
        );
        Button::new(
            label,
            Action::Resume {
                sessions: vec![session.id.clone()],
                wanted: !is_on(session),
            },
        )
    };
    let cancel = Action::Resume {
        sessions: ours.iter().map(|session| session.id.clone()).collect(),
        wanted: false,
    };
    let post = post.rows(ours.iter().map(toggle), 2).row(
        ours.iter()
            .any(|session| is_on(session))
            .then(|| Button::new("Cancel the resume", cancel)),
    );
    Post {
        sound: account.stalled.iter().any(|session| !session.muted),
        ..post
    }
}
