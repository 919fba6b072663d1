//! The start of a session: its parameters, and the password.

use culvert_config::{ExposeSecret, SecretString};
use fallible_iterator::FallibleIterator;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{self, ChannelBinding, ScramSha256};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;

use super::socket::Socket;
use crate::error::{DatabaseError, LoginKeys, Result};

/// Whether a login is tied to the server's certificate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Disable,
    Prefer,
    Require,
}

pub struct Login {
    pub user: String,
    pub password: Option<SecretString>,
    pub keys: LoginKeys,
    pub database: Option<String>,
    pub options: Option<String>,
    pub binding: Binding,
}

impl Login {
    /// Returns once the server takes queries.
    pub fn start(&self, socket: &mut Socket, application: &str) -> Result<()> {
        let mut parameters =
            vec![("user", &*self.user), ("client_encoding", "UTF8"), ("application_name", application)];
        parameters.extend(self.database.as_deref().map(|name| ("database", name)));
        parameters.extend(self.options.as_deref().map(|options| ("options", options)));
        frontend::startup_message(parameters, &mut socket.output)?;
        socket.request()?;
        match socket.receive()? {
            Message::AuthenticationSasl(body) => {
                let offers_binding = body.mechanisms().any(|name| Ok(name == sasl::SCRAM_SHA_256_PLUS))?;
                self.scram(socket, offers_binding)?;
            }
            _ if self.binding == Binding::Require => return Err(unbound()),
            Message::AuthenticationOk => {}
            Message::AuthenticationCleartextPassword => {
                frontend::password_message(self.password()?, &mut socket.output)?;
            }
            Message::AuthenticationMd5Password(body) => {
                let hash = md5_hash(self.user.as_bytes(), self.password()?, body.salt());
                frontend::password_message(hash.as_bytes(), &mut socket.output)?;
            }
            _ => {
                return Err(DatabaseError::Config(
                    "the server asks for a kind of login that Culvert lacks".to_owned(),
                ));
            }
        }
        socket.flush()?;
        socket.finish()
    }

    fn password(&self) -> Result<&[u8]> {
        match &self.password {
            Some(password) => Ok(password.expose_secret().as_bytes()),
            None => Err(DatabaseError::login_refused("the server asks for a password", self.keys)),
        }
    }

    fn scram(&self, socket: &mut Socket, offers_binding: bool) -> Result<()> {
        let (mechanism, binding) =
            match socket.server_end_point.take().filter(|_| self.binding != Binding::Disable) {
                Some(hash) if offers_binding => {
                    (sasl::SCRAM_SHA_256_PLUS, ChannelBinding::tls_server_end_point(hash))
                }
                _ if self.binding == Binding::Require => return Err(unbound()),
                Some(_) => (sasl::SCRAM_SHA_256, ChannelBinding::unrequested()),
                None => (sasl::SCRAM_SHA_256, ChannelBinding::unsupported()),
            };
        let unproven =
            || DatabaseError::Config("the server has not proved that it knows the password".to_owned());
        let mut scram = ScramSha256::new(self.password()?, binding);
        frontend::sasl_initial_response(mechanism, scram.message(), &mut socket.output)?;
        socket.flush()?;
        let Message::AuthenticationSaslContinue(challenge) = socket.receive()? else {
            return Err(unproven());
        };
        scram.update(challenge.data())?;
        frontend::sasl_response(scram.message(), &mut socket.output)?;
        socket.flush()?;
        let Message::AuthenticationSaslFinal(proof) = socket.receive()? else { return Err(unproven()) };
        scram.finish(proof.data()).map_err(|_| unproven())
    }
}

fn unbound() -> DatabaseError {
    DatabaseError::Config(
        "the server does not offer the channel binding that `channelBinding` asks for".to_owned(),
    )
}
