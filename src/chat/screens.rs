//! A session's screen with its key pad, and its files.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::action::Action;
use super::lane::Lane;
use super::post::{Button, Post, Upload};
use super::surface::Chat;
use crate::control::{Attachment, Extent, Sending};
use crate::model::{
    Aim, Consent, Delivery, Error, Expect, Key, Keys, Miss, Refusal, Result, Screen, Session,
    SessionId, Stopped, text,
};
use crate::picture;

const ROOM: usize = 3600;
/// For another caller to finish typing.
const FOR_PANE: Duration = Duration::from_secs(30);

/// Each key expects what the post shows, and redraws it unless it is a card.
pub fn key_pad(mut post: Post, session: &SessionId, expects: Expect, picture: bool) -> Post {
    let in_place = post.about.request.is_none();
    let key = |(label, key): (&str, Key)| {
        Button::new(
            label,
            Action::Keys {
                session: session.clone(),
                expects: expects.clone(),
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
    post.about.keys = Some(expects.clone());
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

impl Chat<'_> {
    pub(super) fn press(
        &self,
        aim: &Aim,
        keys: &[Key],
        consent: Consent,
    ) -> std::result::Result<(), Refusal> {
        let keys = Keys {
            keys: keys.to_vec(),
            consent,
            settles: true,
        };
        match self
            .machine
            .send(
                aim,
                &Sending {
                    text: None,
                    keys: Some(keys),
                    patience: FOR_PANE,
                },
            )?
            .delivery
        {
            Delivery::Refused(refusal) => Err(refusal),
            Delivery::Unknown(cause) => Err(Error::from(Miss::Unknown(cause)).into()),
            _ => Ok(()),
        }
    }

    pub(super) fn stop(&self, session: &Session, expects: Expect) -> Result<()> {
        self.surface.take_turn(Lane::Keys(session.id.clone()));
        self.surface.commit(&format!("/stop {}", session.label()))?;
        let post = Post::from(session, "");
        let look = [Button::new("Screen", Action::screen(&session.id))];
        self.say(match self.machine.stop(&Aim::new(&session.id, expects))? {
            Stopped::Interrupted { draft: None, had_follower: false } => post.line("Interrupted."),
Stopped::Interrupted { draft: None, had_follower: true } => post.line("Interrupted. A prompt was queued behind it, which it may have started or dropped.").row(look),
Stopped::StillOpen(program) => post.line(format!("Ctrl-C was pressed, and {program} is still open.")).row(look),
Stopped::Interrupted { draft: Some(draft), .. } => post
                .line("Interrupted. This is still in its input box:")
                .block(&text::clip(&draft, 500), "")
                .row(look),
            Stopped::HadFinished => post.line("It finished by itself just then."),
            Stopped::NothingRan => post.line("Nothing was running."),
            Stopped::StillWorking => post.line("⚠️ It did not stop.").row(look),
            Stopped::Missed(miss) => Post::from(session, "⚠️").failing(&miss.into()).row(look),
        })
    }

    pub(super) fn show_screen(&self, id: &SessionId, picture: bool, in_place: bool) -> Result<()> {
        let view = self.machine.screen(id, &Extent::Screen)?;
        let mut post = Post::from(&view.session, "");
        let screen = view.screen.masked(|text| post.mask(self.machine, text));
        post.about.reply = view.reply;
        if picture {
            post.upload = Some(Upload::Picture(
                Attachment {
                    name: "screen.png".into(),
                    bytes: picture::png(&screen)?,
                }
                .into(),
            ));
        } else {
            post = post.block(&for_phone(&screen), "");
        }
        let post = key_pad(post, &view.session.id, view.keys, picture);
        if in_place {
            self.surface.replace(post)
        } else {
            self.surface.post(post)
        }
        Ok(())
    }

    pub(super) fn fetch(&self, id: &SessionId, path: &Path, consent: Consent) -> Result<()> {
        // A file is in memory until it has gone, so they go one at a time.
        static SENDING: Mutex<()> = Mutex::new(());
        self.surface.take_turn(Lane::Free);
        let _turn = SENDING.lock().unwrap_or_else(PoisonError::into_inner);
        let file = self.machine.fetch(id, path, &consent)?;
        self.say(Post {
            upload: Some(Upload::Document(file.into())),
            ..self.headed(Some(id), "📎")
        })
    }

    pub(super) fn show_diff(&self, session: &Session) -> Result<()> {
        let post = Post::from(session, "");
        let diff = post.mask(self.machine, &self.machine.diff(&session.id)?);
        if diff.is_empty() {
            return self.say(post.line("No changes."));
        }
        self.say(post.long_block(diff, "diff", ROOM, "changes.diff"))
    }
}

/// A phone is narrow, and what matters is at the bottom.
fn for_phone(screen: &Screen) -> String {
    let short = |line: &str| {
        let is_rule = line.chars().all(|c| "─╌━▀▄".contains(c));
        line.chars()
            .take(if is_rule { 30 } else { usize::MAX })
            .collect()
    };
    let mut lines: Vec<String> = screen.lines().into_iter().map(short).collect();
    lines.dedup_by(|below, above| below.is_empty() && above.is_empty());
    let mut used = 0;
    let fitting = lines.iter().rev().take_while(|line| {
        used += line.encode_utf16().count() + 1;
        used < ROOM
    });
    let shown = lines[lines.len() - fitting.count()..].join("\n");
    if shown.trim().is_empty() {
        "(the screen is empty)".into()
    } else {
        shown
    }
}
