//! The server's list of its connections and threads.
//!
//! It is read with `SHOW PROCESSLIST`. MySQL fails every query of `information_schema.processlist` while any client runs
//! a statement with a four-byte character, such as an emoji.

use crate::databases::Connection;
use crate::error::{DatabaseError, Result};

/// The states in which a connection waits for its client.
const CLIENT_STATES: [&str; 4] =
    ["Sending to client", "Receiving from client", "Writing to net", "Reading from net"];

pub struct Process {
    pub id: String,
    user: String,
    command: String,
    pub state: String,
}

/// Without the `PROCESS` privilege, the list has only the user's own connections.
pub fn list(db: &mut dyn Connection) -> Result<Vec<Process>> {
    let mut processes = Vec::new();
    for row in db.texts("SHOW PROCESSLIST")? {
        let [id, user, _host, _database, command, _time, state, ..] = &row[..] else {
            return Err(DatabaseError::Config("SHOW PROCESSLIST lacks some of MySQL's columns".to_owned()));
        };
        processes.push(Process {
            id: id.clone(),
            user: user.clone(),
            command: command.clone(),
            state: state.clone(),
        });
    }
    Ok(processes)
}

impl Process {
    /// Whether the server is at work for it, and is not waiting for its client.
    pub fn is_working(&self) -> bool {
        self.command != "Sleep" && !CLIENT_STATES.contains(&self.state.as_str())
    }

    /// Whether its statement waits for a table. Such a statement has taken its time, but has no transaction yet.
    pub fn waits_for_table(&self) -> bool {
        (self.state.starts_with("Waiting for ") && self.state.ends_with("lock"))
            || self.state == "Waiting for table flush"
    }

    /// Whether it is one of the system's threads that apply another server's writes.
    pub fn replicates(&self) -> bool {
        self.user == "system user" && self.command != "Daemon"
    }
}
