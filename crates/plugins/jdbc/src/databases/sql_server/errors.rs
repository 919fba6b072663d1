//! Whose fault SQL Server's error is. Microsoft's driver makes most states up from the number, as in `S0001`.

use crate::databases::jar::{JavaError, standard_class};
use crate::error::{DatabaseError, LoginKeys};

pub fn classify(error: &JavaError, login_keys: LoginKeys) -> DatabaseError {
    let message = error.message.clone();
    match error.code {
        // A wrong or expired password, and a login that is locked or disabled.
        18452 | 18456 | 18470 | 18486..=18488 => DatabaseError::login_refused(&message, login_keys),
        // A database that is offline, recovering, read-only or failing over, and a session that was ended.
        596 | 921..=927 | 942 | 952..=955 | 976..=983 | 3906 | 4060 | 4221 | 6005 | 6006 | 18401 => {
            DatabaseError::Outage(message)
        }
        // A deadlock, a lock's timeout, and a conflict between snapshots.
        601 | 1204 | 1205 | 1222 | 3960 | 3961 | 41301 | 41302 | 41305 | 41325 => {
            DatabaseError::Outage(message)
        }
        // No space or no memory.
        701 | 802 | 1101 | 1105 | 8645 | 8651 | 9002 => DatabaseError::Outage(message),
        // Azure's limits and moves.
        10928 | 10929 | 40143 | 40197 | 40501 | 40540 | 40544 | 40613 | 49918..=49920 => {
            DatabaseError::Outage(message)
        }
        // A constraint, a row or a key that is too large, and a trigger that has rolled back.
        511 | 515 | 547 | 550 | 1946 | 2601 | 2627 | 3609 | 8672 => DatabaseError::Data(message),
        // A value that is too large, or is no number, time, identifier, XML or JSON.
        220 | 232 | 235 | 241..=248 | 295 | 2628 | 8023 | 8114 | 8115 | 8152 | 8169 | 9400..=9465 | 13609 => {
            DatabaseError::Data(message)
        }
        // A trigger's own error.
        50_000.. if error.state.starts_with('S') => DatabaseError::Data(message),
        _ => standard_class(error, login_keys),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_number_decides() {
        let classified = |code| {
            let error = JavaError { code, state: "S0001".to_owned(), ..JavaError::default() };
            classify(&error, LoginKeys { user: "user", password: "password" })
        };
        for code in [1205, 9002, 40613, 4060, 3906] {
            assert_eq!(classified(code), DatabaseError::Outage(String::new()), "{code}");
        }
        for code in [2627, 2628, 245, 8115, 50_000] {
            assert_eq!(classified(code), DatabaseError::Data(String::new()), "{code}");
        }
        assert_eq!(classified(229), DatabaseError::Config(String::new()));
        assert!(classified(18456).to_string().contains("check `user`"));
    }
}
