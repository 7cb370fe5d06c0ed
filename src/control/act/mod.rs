//! Everything that presses a key. Each action is performed by `perform`, which checks its intent
//! first, against a `Seat`: a real pane under its lock, or the model test's simulated one.

mod backlog;
mod check;
mod choose;
mod fill;
mod hold;
mod keyboard;
mod keys;
mod line;
#[cfg(test)]
mod model;
mod prompt;
mod read_back;
mod scene;
mod stop;
mod submit;

pub use backlog::{Backlog, Step, advance};
pub use choose::{Choose, Chosen, LeaveLimit};
pub use hold::{danger, dialog_danger, judge};
pub use keyboard::{Act, Seat, perform};
pub use line::Purpose;
pub use scene::{AgentView, CommandLine, Scene};
pub use stop::{Close, Stop};
pub use submit::{Submit, Submitted};
