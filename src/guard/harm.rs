//! What a catastrophic command destroys.

use super::paths::Vital;

pub struct Harm {
    /// Of several in one line, the heaviest is named.
    pub weight: u8,
    pub reason: String,
    pub is_recursive_delete: bool,
}

impl Harm {
    /// `deed` reads on into the place, as in "deletes" and "moves away".
    pub fn to(vital: Vital, deed: &str) -> Self {
        let weight = match vital {
            Vital::Root => 9,
            Vital::AllHomes => 7,
            Vital::OwnHome | Vital::OtherHome => 6,
            Vital::Mounted | Vital::System(_) => 5,
            Vital::Keys | Vital::Personal(_) => 4,
            Vital::SystemFile(_) => 3,
        };
        Self {
            weight,
            reason: format!("This {deed} {}, with no undo.", vital.describe()),
            is_recursive_delete: false,
        }
    }

    pub fn to_disk(deed: &str) -> Self {
        Self {
            weight: 8,
            ..Self::other(&format!("This {deed} a disk, with no undo."))
        }
    }

    pub fn other(reason: &str) -> Self {
        Self {
            weight: 1,
            reason: reason.into(),
            is_recursive_delete: false,
        }
    }

    pub fn recursive(self, is_recursive_delete: bool) -> Self {
        Self {
            is_recursive_delete,
            ..self
        }
    }

    pub fn if_a_variable_is_empty(self) -> Self {
        Self {
            reason: self
                .reason
                .replacen("This", "If a variable in it is empty, this", 1),
            ..self
        }
    }
}
