//! Whose fault an error of the server or of `mysql_async` is.

use mysql_async::DriverError;

use super::statements;
use crate::databases::tls::of_transport;
use crate::error::{DatabaseError, LoginKeys};

pub fn classify(error: mysql_async::Error, login_keys: LoginKeys) -> DatabaseError {
    use mysql_async::Error::{Driver, Io, Server};
    let refusal = match error {
        Server(refusal) => refusal,
        Io(cause) => return of_transport(cause.to_string()),
        Driver(cause @ (DriverError::ConnectionClosed | DriverError::PacketOutOfOrder)) => {
            return DatabaseError::Outage(cause.to_string());
        }
        _ => return DatabaseError::Config(error.to_string()),
    };
    of_refusal(refusal.code, &refusal.state, refusal.message, login_keys)
}

/// For an error that the server has sent.
pub fn of_refusal(code: u16, state: &str, message: String, login_keys: LoginKeys) -> DatabaseError {
    match code {
        // Most of MySQL's own errors have the state HY000. These are for a full disk or table, ...
        3 | 1021 | 1030 | 1037 | 1038 | 1041 | 1114 => DatabaseError::Outage(message),
        // ... too many connections, threads or prepared statements, ...
        1040 | 1135 | 1203 | 1226 | 1461 => DatabaseError::Outage(message),
        // ... a lock's timeout, a query or a connection that was killed, a table that has changed, ...
        1205 | 1317 | 1927 | 1969 | 3024 | 3169 | 4031 | 1412 | 1615 => DatabaseError::Outage(message),
        // ... and a server that is read-only, offline or failing over.
        1047 | 1053 | 1180 | 1290 | 1792 | 1836 | 3032 | 3100 | 3101 => DatabaseError::Outage(message),
        // An expired password, and a locked account.
        1820 | 1862 | 3118 | 3955 | 4151 => DatabaseError::login_refused(&message, login_keys),
        // A value that is cut short, missing, of the wrong kind, or refused by a check or a partition.
        1265 | 1292 | 1300 | 1364 | 1366 | 1367 | 1526 | 3819 | 3854 | 3988 => DatabaseError::Data(message),
        1690 if message.contains(statements::LARGEST_NUMBER) => DatabaseError::Data(
            "a row with another key has the same value in one of the table's unique keys".to_owned(),
        ),
        _ => DatabaseError::of_state(state, message, login_keys),
    }
}

#[cfg(test)]
mod tests {
    use mysql_async::ServerError;

    use super::*;

    fn classified(code: u16, state: &str) -> DatabaseError {
        let error = ServerError { code, state: state.to_owned(), message: String::new() };
        classify(mysql_async::Error::Server(error), LoginKeys { user: "user", password: "password" })
    }

    #[test]
    fn the_number_beats_a_state_that_misleads() {
        for (code, state) in [
            (1040, "HY000"),
            (1969, "70100"),
            (1135, "HY000"),
            (1461, "42000"),
            (1792, "25006"),
            (3169, "HY000"),
        ] {
            assert_eq!(classified(code, state), DatabaseError::Outage(String::new()), "{code}");
        }
        assert_eq!(classified(1300, "HY000"), DatabaseError::Data(String::new()));
        assert_eq!(classified(1142, "42000"), DatabaseError::Config(String::new()));
    }
}
