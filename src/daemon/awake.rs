//! Holds off idle sleep.

use std::process::{Child, Command, Stdio};

use crate::model::{Context, Result};

/// The helper runs `cat` on a pipe from us, so it ends when we do, however we end.
#[derive(Default)]
pub struct Awake {
    wanted: bool,
    helper: Option<Child>,
}

impl Awake {
    pub fn set(&mut self, wanted: bool) -> Result<()> {
        if std::mem::replace(&mut self.wanted, wanted) == wanted {
            return Ok(());
        }
        if let Some(mut helper) = self.helper.take() {
            // Waiting closes the pipe first.
            std::thread::spawn(move || helper.wait());
        }
        if wanted {
            let (program, options): (_, &[&str]) = if cfg!(target_os = "macos") {
                ("caffeinate", &["-i"])
            } else {
                (
                    "systemd-inhibit",
                    &[
                        "--what=idle:sleep",
                        "--who=ac-tools",
                        "--why=Agents are at work while you are away",
                    ],
                )
            };
            let started = Command::new(program)
                .args(options)
                .arg("cat")
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn();
            self.helper = Some(
                started.context(format_args!("cannot keep the machine awake with {program}"))?,
            );
        }
        Ok(())
    }
}
