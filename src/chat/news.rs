//! What the owner is told without being asked anything.

use std::path::Path;

use super::{Action, Button, Post, Upload, markdown, terminal};
use crate::control::{Account, Attachment, Consent, Control};
use crate::model::{News, Notice, Resume, Session, span, text};

/// Up to three messages; anything longer reads better as a file.
const ROOM: usize = 11_000;
const LARGEST_PHOTO: usize = 10_000_000;

/// Only errors and decisions make a sound, and finished turns while away.
pub fn posts(control: &Control, notice: &Notice) -> Vec<Post> {
    let session = notice
        .session
        .as_ref()
        .and_then(|id| control.store.session_or_ended(id));
    let headed = |icon: &str| {
        session
            .as_ref()
            .map_or_else(|| Post::new(icon), |session| Post::from(session, icon))
    };
    let with_pad = |post: Post| match &session {
        Some(session) if session.pane.is_some() => terminal::key_pad(post, &session.id, false),
        _ => post,
    };
    let away = control.store.is_away();
    let mut pictures = Vec::new();
    let (post, sound) = match &notice.news {
        News::Finished {
            message,
            goes_on,
            started,
        } => {
            if let (Some(session), Some(started)) = (&session, started) {
                let made = control.images_made(session, message, *started, notice.at);
                let read = made.iter().filter_map(|path| {
                    control
                        .attachment(Some(session), path, Consent::default())
                        .ok()
                });
                pictures.extend(read.map(|file| Post {
                    upload: Some(as_picture(file)),
                    ..headed("🖼")
                }));
            }
            let post = if *goes_on {
                headed("⚙️").line("Still at work. So far:")
            } else {
                headed("✅")
            };
            let said = if message.trim().is_empty() {
                "(The turn ended with no message.)".into()
            } else {
                markdown::render(message)
            };
            let room = if said.units() > ROOM {
                3500
            } else {
                usize::MAX - 500
            };
            (
                post.with(|body| body.plain("\n\n").join(said))
                    .fitted(room, "answer.md", |_| message.clone()),
                away && !goes_on,
            )
        }
        News::Quiet(screen) => (
            headed("✅")
                .line("It has finished. Its screen:")
                .block(screen, ""),
            away,
        ),
        News::Error(message) => (headed("🛑").line(text::visible(message)), true),
        News::Stuck(screen) => {
            let waited = span(control.config.attention.stuck_after.0);
            (
                with_pad(
                    headed("🐌")
                        .line(format!(
                            "It is working, but nothing has changed for {waited}."
                        ))
                        .block(screen, ""),
                ),
                true,
            )
        }
        News::NeedsDesk(what) => (
            with_pad(
                headed("❓")
                    .line("It is waiting for you in its own window:")
                    .block(what, ""),
            ),
            true,
        ),
        News::Automatic(action) => (headed("🤖").line(format!("Automatically {action}")), false),
        News::Message { text, file } => {
            let upload = file.as_deref().and_then(read).map(Upload::Document);
            if text.trim().is_empty() {
                return vec![Post {
                    upload,
                    sound: true,
                    ..Post::new("📎")
                }];
            }
            let post = Post::new("📣 ").with(|body| {
                if text.trim_end().contains('\n') {
                    body.block(text::visible(text), "")
                } else {
                    body.plain(text::visible(text.trim()))
                }
            });
            let post = post.fitted(3500, "message.txt", |_| text.clone());
            pictures.extend(upload.map(|upload| Post {
                upload: Some(upload),
                ..Post::new("📎")
            }));
            (post, true)
        }
    };
    let post = if post.upload.is_none() {
        post.fitted(ROOM + 1000, "message.txt", |body| body.text().to_owned())
    } else {
        post
    };
    let post = if notice.at.elapsed().as_secs() > 120 {
        post.line(format!("\n(at {})", notice.at.clock()))
    } else {
        post
    };
    [Post {
        sound: sound && !session.is_some_and(|session| session.muted),
        ..post
    }]
    .into_iter()
    .chain(pictures)
    .collect()
}

fn read(path: &Path) -> Option<Attachment> {
    Some(Attachment {
        name: path.file_name()?.to_string_lossy().into(),
        bytes: std::fs::read(path).ok()?,
    })
}

fn as_picture(file: Attachment) -> Upload {
    if file.bytes.len() <= LARGEST_PHOTO {
        Upload::Picture(file)
    } else {
        Upload::Document(file)
    }
}

/// One card for all of an account's stalled sessions.
pub fn limit_card(control: &Control, account: &Account) -> Post {
    let until = account
        .resets_at()
        .map_or("It does not say when it resets.".into(), |at| {
            format!("It resets at {}.", at.clock())
        });
    let post = Post::new("⏳ ").with(|body| {
        body.bold(format!("{} is at its usage limit.", account.title))
            .line(until)
    });
    let resume = |session: &Session| session.stall.as_ref().map(|stall| stall.resume);
    let post = account.stalled.iter().take(40).fold(post, |post, session| {
        let plan = match (resume(session), control.resumes_at(session)) {
            (Some(Resume::Its), _) => "resumes by itself".into(),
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
    if !control.config.answers.auto_resume_after_limit || account.resets_at().is_none() {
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
