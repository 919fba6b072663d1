//! Whose fault an `ORA-` error is. Most have a SQLSTATE that says nothing, such as 72000.

use crate::databases::jar::{JavaError, standard_class};
use crate::error::{DatabaseError, LoginKeys};

pub fn classify(error: &JavaError, login_keys: LoginKeys) -> DatabaseError {
    let message = error.message.clone();
    match error.code {
        // A wrong, missing or expired password, and a locked account.
        1005 | 1017 | 1045 | 28000 | 28001 => DatabaseError::login_refused(&message, login_keys),
        // Too many sessions; one that was ended; and a server that starts, stops, fails over or is a standby.
        18 | 20 | 28 | 31 | 1012 | 1013 | 2391 | 2396 | 2399 => DatabaseError::Outage(message),
        1033..=1035 | 1089 | 1090 | 1092 | 1109 | 16000 | 25401..=25409 => DatabaseError::Outage(message),
        // The network and the listener.
        3113 | 3114 | 3135 | 12170 | 12500..=12571 | 17002 | 17008 | 17410 | 17800 => {
            DatabaseError::Outage(message)
        }
        // A lock, a deadlock, a conflict, and a snapshot or a definition that is out of date.
        51 | 54 | 60 | 1466 | 1555 | 2049 | 4020 | 4021 | 4061 | 4068 | 8103 | 8176 | 8177 | 30006 => {
            DatabaseError::Outage(message)
        }
        // No space or no memory.
        257 | 1536 | 1650..=1659 | 1683 | 1688 | 1691 | 1692 | 4030 | 4031 | 4036 | 30036 => {
            DatabaseError::Outage(message)
        }
        // A constraint, at once or at the commit; a missing partition; and a trigger's exception.
        1 | 1400 | 1402 | 1407 | 2091 | 2290..=2292 | 14400 | 20000..=20999 | 30926 => {
            DatabaseError::Data(message)
        }
        // A value that is too large, or is no number, time, XML or JSON.
        1401 | 1426 | 1438 | 1461 | 1465 | 1722 | 1830 | 1839..=1878 | 12899 | 31011 | 40441 => {
            DatabaseError::Data(message)
        }
        _ => standard_class(error, login_keys),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_number_decides() {
        let classified = |code, state: &str| {
            let error = JavaError { code, state: state.to_owned(), ..JavaError::default() };
            classify(&error, LoginKeys { user: "user", password: "password" })
        };
        for (code, state) in
            [(60, "61000"), (1653, "72000"), (1555, "72000"), (12514, "66000"), (3113, "08006")]
        {
            assert_eq!(classified(code, state), DatabaseError::Outage(String::new()), "{code}");
        }
        for (code, state) in [(12899, "72000"), (1722, "42000"), (20001, "72000"), (2091, "40000")] {
            assert_eq!(classified(code, state), DatabaseError::Data(String::new()), "{code}");
        }
        assert_eq!(classified(1031, "42000"), DatabaseError::Config(String::new()));
        assert!(classified(1017, "72000").to_string().contains("check `user`"));
    }
}
