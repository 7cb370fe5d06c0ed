//! Settings, and where our files are.

mod edit;
mod paths;
mod settings;
mod values;

pub use edit::{replace_file, set};
pub use paths::{Paths, expand_home, home, tilde, variable};
pub use settings::*;
pub use values::Day;
