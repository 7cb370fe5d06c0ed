//! A post as the messages that it takes. Only a `Part` can be sent, and each has passed the scanner.

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::chat::{Post, Upload};
use crate::control::Machine;
use crate::model::{Rich, holds_own_secret, text};
use crate::telegram::ApiError;

const TEXT_UNITS: usize = 4096;
const SPANS: usize = 90;
const LABEL: usize = 60;

#[derive(Default)]
pub struct Part {
    post: Post,
    pub file_name: String,
    broken_off: AtomicU32,
}

impl Part {
    fn new(machine: &dyn Machine, post: Post) -> Self {
        let file_name = post
            .upload
            .as_ref()
            .map(|upload| post.mask(machine, upload.name()));
        Self {
            post,
            file_name: file_name.unwrap_or_default(),
            broken_off: AtomicU32::new(0),
        }
    }

    /// A picture with buttons is a screen, which the owner is waiting to use.
    pub fn is_file(&self) -> bool {
        self.upload.is_some() && self.buttons.is_empty()
    }

    pub fn note_failure(&self, error: &ApiError) {
        self.broken_off
            .fetch_add(u32::from(error.retry_after.is_none()), Ordering::Relaxed);
    }

    pub fn tries(&self) -> u32 {
        self.broken_off.load(Ordering::Relaxed)
    }
}

impl Deref for Part {
    type Target = Post;

    fn deref(&self) -> &Post {
        &self.post
    }
}

/// The messages that a post takes: its text in pieces, and its file. The buttons go on the last of the text.
pub fn parts(machine: &dyn Machine, post: &Post) -> Vec<Part> {
    split(&masked(machine, post))
        .into_iter()
        .map(|post| Part::new(machine, post))
        .collect()
}

fn masked(machine: &dyn Machine, post: &Post) -> Post {
    let mut masked = post.clone();
    match &mut masked.upload {
        Some(Upload::Text { text, .. }) => *text = post.mask(machine, text).into(),
        Some(Upload::Document(file) | Upload::Picture(file)) if holds_own_secret(&file.bytes) => {
            masked.upload = None;
            masked = masked.line("That file holds the bot token, and is never sent.");
        }
        _ => {}
    }
    // One call for the body and the labels, which a blank line keeps apart.
    let labels = post
        .buttons
        .iter()
        .flatten()
        .map(|button| button.label.as_str());
    let all: Vec<&str> = [masked.body.text()].into_iter().chain(labels).collect();
    let all = post.mask(machine, &all.join("\n\n"));
    let mut pieces = all.rsplitn(post.buttons.iter().flatten().count() + 1, "\n\n");
    for (button, label) in masked.buttons.iter_mut().flatten().rev().zip(&mut pieces) {
        button.label = text::clip(label, LABEL);
    }
    let body = pieces.next().unwrap_or_default();
    masked.body = masked.body.masked(|_| body.to_owned());
    masked
}

fn split(post: &Post) -> Vec<Post> {
    let body = post.body.clone();
    let is_caption = post.upload.is_some() && body.units() <= 200;
    if is_caption {
        return vec![Post {
            body,
            ..post.clone()
        }];
    }
    let part = |body: Rich| Post {
        body,
        about: post.about.clone(),
        ..Post::default()
    };
    let mut parts: Vec<Post> = body
        .split(TEXT_UNITS, SPANS)
        .into_iter()
        .filter(|piece| !piece.text().trim().is_empty())
        .map(part)
        .collect();
    // The first part names the session, so it is the one that rings.
    if let Some(first) = parts.first_mut() {
        first.sound = post.sound;
    }
    if let Some(last) = parts.last_mut() {
        last.buttons.clone_from(&post.buttons);
    }
    parts.extend(post.upload.clone().map(|upload| Post {
        upload: Some(upload),
        ..part(Rich::default())
    }));
    parts
}

/// For a post that is made to fit one message. Formats are given up before words are.
pub fn only_part(machine: &dyn Machine, post: &Post) -> Part {
    let mut post = masked(machine, post);
    if post.body.spans().len() > SPANS {
        post.body = post.body.text().into();
    }
    post.body = post.body.start(TEXT_UNITS);
    Part::new(machine, post)
}
