//! Typing into a session from the chat, and showing its screen and files.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Action, Button, Chat, Input, Post, Upload};
use crate::control::{Attachment, Consent, Delivery, Ending, Run, Sent, Text};
use crate::model::{Key, Result, Session, SessionId, text};
use crate::picture;

const LONGEST_RUN: Duration = Duration::from_secs(24 * 3600);
const ROOM: usize = 3600;

pub fn with_files(words: &str, files: &[PathBuf]) -> String {
    let paths = files
        .iter()
        .map(|path| format!("'{}'", path.to_string_lossy().replace('\'', r"'\''")));
    [words.to_owned()]
        .into_iter()
        .filter(|words| !words.is_empty())
        .chain(paths)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Each key redraws the message that carries the pad, unless that is a card.
pub fn key_pad(post: Post, session: &SessionId, picture: bool) -> Post {
    let in_place = post.about.request.is_none();
    let key = |(label, key): (&str, Key)| {
        Button::new(
            label,
            Action::Keys {
                session: session.clone(),
                keys: vec![key],
                picture,
                in_place,
            },
        )
    };
    let show = |label: &str, picture: bool, in_place: bool| {
        Button::new(
            label,
            Action::Screen {
                session: session.clone(),
                picture,
                in_place,
            },
        )
    };
    post.row(
        [
            ("←", Key::Left),
            ("↑", Key::Up),
            ("↓", Key::Down),
            ("→", Key::Right),
            ("Enter", Key::Enter),
        ]
        .map(key),
    )
    .row(
        [
            ("Esc", Key::Escape),
            ("Tab", Key::Tab),
            ("Space", Key::Char(' ')),
            ("Ctrl-C", Key::Ctrl('c')),
        ]
        .map(key),
    )
    .row([
        show("Refresh", picture, in_place),
        show(if picture { "Text" } else { "Picture" }, !picture, false),
    ])
}

pub fn screen_button(session: &SessionId) -> Button {
    Button::new(
        "Screen",
        Action::Screen {
            session: session.clone(),
            picture: false,
            in_place: false,
        },
    )
}

fn noted(post: Post, sent: &Sent) -> Post {
    sent.notes().into_iter().fold(post, |post, note| {
        post.line(format!("⚠️ {}", text::visible(note)))
    })
}

impl Chat<'_> {
    pub(super) fn send(&self, session: &Session, input: &Input, consent: Consent) -> Result<()> {
        self.control.hand(session, &input.files)?;
        let is_prose = session.agent.is_some()
            && (input.is_content || !input.text.trim_start().starts_with('!'));
        let words = with_files(
            if is_prose {
                &input.text
            } else {
                &input.as_typed
            },
            &input.files,
        );
        let words = match (input.is_content, is_prose) {
            (true, true) if words.trim_start().starts_with(['!', '/']) => {
                format!("Forwarded: {words}")
            }
            (true, false) => text::flow(&words),
            _ => words,
        };
        // At a shell prompt, Enter would run a bare path or someone else's words.
        let enter =
            is_prose || !(input.is_content || (input.text.is_empty() && !input.files.is_empty()));
        let text = Text {
            text: words,
            enter,
            consent,
        };
        if session.agent.is_some() || !enter {
            let sent = self.control.send(session, &text)?;
            let said = match sent.outcome {
                Delivery::Submitted => "Submitted.",
                Delivery::Queued => "Queued.",
                Delivery::Typed => "Typed, without Enter.",
                Delivery::Unknown => {
                    "Unknown whether it arrived. Look at the screen before you send it again."
                }
            };
            // What an agent's own command prints ends no turn, so it is only on the screen.
            let needs_look = text.text.starts_with(['/', '!']) || sent.outcome == Delivery::Unknown;
            let post = Post::from(session, "")
                .line(said)
                .row(needs_look.then(|| screen_button(&session.id)));
            self.surface.post(noted(
                if is_prose {
                    post
                } else {
                    post.block(&text::clip(&text.text, 500), "sh")
                },
                &sent,
            ));
            return Ok(());
        }

        let heading =
            || Post::from(session, "").block(&format!("$ {}", text::clip(&text.text, 500)), "sh");
        let still_running = || {
            let stop = Action::Keys {
                session: session.id.clone(),
                keys: vec![Key::Ctrl('c')],
                picture: false,
                in_place: false,
            };
            self.surface.post(
                heading()
                    .line("Running. The result will follow.")
                    .row([screen_button(&session.id), Button::new("Ctrl-C", stop)]),
            );
        };
        let ran = self.control.run(
            session,
            &Run {
                text: &text,
                patience: LONGEST_RUN,
                lines: None,
                status: false,
                still_running: &still_running,
            },
        )?;
        let post = noted(heading(), &ran.sent);
        let post = match ran.ending {
            Ending::Finished => post,
            Ending::AwaitingInput if self.control.wants_password(session) => {
                post.line("It is asking for a password. Type that at the desk.")
            }
            Ending::AwaitingInput => post.line("It is waiting for input. Reply to this message."),
            Ending::Running => post.line("It is still running."),
        };
        let post = if ran.omitted > 0 {
            post.line(format!("{} earlier lines are left out.", ran.omitted))
        } else {
            post
        };
        let post = if ran.output.trim().is_empty() {
            post.line("(no output)")
        } else {
            post.block(&ran.output, "")
        };
        self.surface
            .post(post.fitted(ROOM * 3, "output.txt", |_| ran.output.clone()));
        Ok(())
    }

    pub(super) fn show_screen(
        &self,
        session: &Session,
        picture: bool,
        in_place: bool,
    ) -> Result<()> {
        let screen = self.control.screen(session, None)?.masked();
        let post = Post::from(session, "");
        let post = if picture {
            Post {
                upload: Some(Upload::Picture(Attachment {
                    name: "screen.png".into(),
                    bytes: picture::png(&screen)?,
                })),
                ..post
            }
        } else {
            // A phone is narrow, and what matters is at the bottom.
            let short = |line: &str| {
                if line.chars().count() > 30 && line.chars().all(|c| "─╌━▀▄".contains(c))
                {
                    line.chars().take(30).collect()
                } else {
                    line.to_owned()
                }
            };
            let mut lines: Vec<String> = screen.lines().into_iter().map(short).collect();
            lines.dedup_by(|below, above| below.is_empty() && above.is_empty());
            let mut used = 0;
            let fitting = lines.iter().rev().take_while(|line| {
                used += line.encode_utf16().count() + 1;
                used < ROOM
            });
            let shown = lines[lines.len() - fitting.count()..].join("\n");
            post.block(
                if shown.trim().is_empty() {
                    "(the screen is empty)"
                } else {
                    &shown
                },
                "",
            )
        };
        let post = key_pad(post, &session.id, picture);
        if in_place {
            self.surface.replace(post)
        } else {
            self.surface.post(post)
        }
        Ok(())
    }

    pub(super) fn fetch(&self, session: &Session, path: &Path, consent: Consent) -> Result<()> {
        let file = self.control.attachment(Some(session), path, consent)?;
        self.surface.post(Post {
            upload: Some(Upload::Document(file)),
            ..Post::from(session, "📎")
        });
        Ok(())
    }

    pub(super) fn show_diff(&self, session: &Session) -> Result<()> {
        let diff = self.control.diff(session)?;
        let post = Post::from(session, "");
        self.surface.post(if diff.is_empty() {
            post.line("No changes.")
        } else {
            post.block(&diff, "diff")
                .fitted(ROOM, "changes.diff", |_| diff)
        });
        Ok(())
    }
}
