//! Messages to and from one server. Every wait is watched.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use bytes::{Buf, BytesMut};
use openssl::ssl::{ErrorCode, SslStream};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;
use socket2::{SockRef, TcpKeepalive};

use super::tls::{self, Mode, Tls};
use crate::databases::postgres::errors::Refusal;
use crate::databases::tls::of_transport;
use crate::databases::watchdog::{KEEPALIVE, TICK, Watchdog};
use crate::error::{DatabaseError, LoginKeys, Result};

const READ_BYTES: usize = 64 << 10;

trait Stream: Read + Write {}

impl<T: Read + Write> Stream for T {}

pub struct Socket {
    /// The messages that the next [`flush`](Self::flush) sends.
    pub output: BytesMut,
    pub watchdog: Watchdog,
    /// What SCRAM can bind a login to, over TLS.
    pub server_end_point: Option<Vec<u8>>,
    /// Whether the server has last said that a transaction is open.
    pub is_in_transaction: bool,
    login_keys: LoginKeys,
    input: Input,
    /// How many requests the server has yet to end with `ReadyForQuery`.
    unfinished: usize,
}

struct Input {
    stream: Box<dyn Stream>,
    buffer: BytesMut,
    chunk: Box<[u8]>,
}

impl Socket {
    pub fn open(host: &str, port: u16, tls: &Tls, watchdog: Watchdog, login_keys: LoginKeys) -> Result<Self> {
        let mut tcp = connect(host, port, &watchdog)?;
        let (stream, server_end_point): (Box<dyn Stream>, _) = match tls.mode {
            Mode::Disable => (Box::new(tcp), None),
            _ if accepts_tls(&mut tcp, &watchdog)? => {
                let stream = shake_hands(
                    tls.wrap(host, tcp).map_err(|error| DatabaseError::Config(error.to_string()))?,
                    &watchdog,
                )?;
                let end_point = tls::server_end_point(&stream);
                (Box::new(stream), end_point)
            }
            Mode::Prefer => (Box::new(tcp), None),
            _ => {
                return Err(DatabaseError::Config(
                    "the server does not support TLS, which `sslmode` asks for".to_owned(),
                ));
            }
        };
        let input = Input { stream, buffer: BytesMut::new(), chunk: vec![0; READ_BYTES].into() };
        Ok(Self {
            output: BytesMut::new(),
            watchdog,
            server_end_point,
            is_in_transaction: false,
            login_keys,
            input,
            unfinished: 0,
        })
    }

    /// Sends a request that the server ends with `ReadyForQuery`.
    pub fn request(&mut self) -> Result<()> {
        self.unfinished += 1;
        self.flush()
    }

    pub fn flush(&mut self) -> Result<()> {
        while !self.output.is_empty() {
            let mut wait = self.watchdog.wait();
            let written = loop {
                match transferred(self.input.stream.write(&self.output))? {
                    Some(written) => break written,
                    None => wait.check()?,
                }
                // The server may itself be waiting to send, such as a trigger's notices.
                while self.input.read()? {}
            };
            self.output.advance(written);
        }
        Ok(())
    }

    /// The next message that is part of a reply. After the server's refusal, no request is left unfinished.
    #[inline]
    pub fn receive(&mut self) -> Result<Message> {
        match self.next_message()? {
            Message::ErrorResponse(body) => {
                // A refusal may be the server's last word, and then says more than the closed connection does.
                _ = self.finish();
                Err(Refusal::read(&body).classify(self.login_keys))
            }
            message => Ok(message),
        }
    }

    /// Passes over what is left of the replies.
    pub fn finish(&mut self) -> Result<()> {
        while self.unfinished > 0 {
            self.receive()?;
        }
        Ok(())
    }

    #[inline]
    fn next_message(&mut self) -> Result<Message> {
        loop {
            match Message::parse(&mut self.input.buffer)? {
                Some(
                    Message::NoticeResponse(_)
                    | Message::ParameterStatus(_)
                    | Message::NotificationResponse(_),
                ) => {}
                Some(Message::ReadyForQuery(body)) => {
                    self.is_in_transaction = body.status() != b'I';
                    self.unfinished = self.unfinished.saturating_sub(1);
                    return Ok(Message::ReadyForQuery(body));
                }
                Some(message) => return Ok(message),
                None => {
                    let mut wait = self.watchdog.wait();
                    while !self.input.read()? {
                        wait.check()?;
                    }
                }
            }
        }
    }
}

/// The server, or a pooler, would otherwise log a broken connection.
impl Drop for Socket {
    fn drop(&mut self) {
        if self.unfinished == 0 && self.output.is_empty() {
            frontend::terminate(&mut self.output);
            _ = self.input.stream.write(&self.output);
        }
    }
}

impl Input {
    /// Says whether anything has come within a tick.
    fn read(&mut self) -> Result<bool> {
        let Some(count) = transferred(self.stream.read(&mut self.chunk))? else { return Ok(false) };
        self.buffer.extend_from_slice(&self.chunk[..count]);
        Ok(true)
    }
}

/// `None` if a tick has passed first.
fn transferred(outcome: io::Result<usize>) -> Result<Option<usize>> {
    match outcome {
        Ok(0) => Err(DatabaseError::Outage("the server has closed the connection".to_owned())),
        Ok(count) => Ok(Some(count)),
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(None),
        Err(error) => Err(of_transport(error.to_string())),
    }
}

/// Another thread waits for the name and the connection, since neither wait can be interrupted.
fn connect(host: &str, port: u16, watchdog: &Watchdog) -> Result<TcpStream> {
    let address = (host.to_owned(), port);
    let timeout = watchdog.timeout;
    let (sender, outcome) = channel();
    let thread = std::thread::Builder::new().name("sql-connect".to_owned());
    thread
        .spawn(move || sender.send(connect_to_any(address, timeout)))
        .map_err(|error| DatabaseError::Outage(error.to_string()))?;
    let mut wait = watchdog.wait();
    loop {
        match outcome.recv_timeout(TICK) {
            Ok(outcome) => {
                return outcome.map_err(|error| DatabaseError::Outage(format!("cannot connect: {error}")));
            }
            Err(RecvTimeoutError::Timeout) => wait.check()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(DatabaseError::Outage("cannot connect".to_owned()));
            }
        }
    }
}

/// The name's addresses share the `timeout`.
fn connect_to_any(name: (String, u16), timeout: Option<Duration>) -> io::Result<TcpStream> {
    let addresses: Vec<_> = name.to_socket_addrs()?.collect();
    let mut outcome = Err(ErrorKind::NotFound.into());
    for address in &addresses {
        outcome = TcpStream::connect_timeout(address, timeout.unwrap_or(KEEPALIVE) / addresses.len() as u32);
        if outcome.is_ok() {
            break;
        }
    }
    let tcp = outcome?;
    tcp.set_nodelay(true)?;
    tcp.set_read_timeout(Some(TICK))?;
    tcp.set_write_timeout(Some(TICK))?;
    SockRef::from(&tcp)
        .set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE / 3))?;
    Ok(tcp)
}

/// Reads one byte and no more, since whatever else comes before the handshake is not protected by it.
fn accepts_tls(tcp: &mut TcpStream, watchdog: &Watchdog) -> Result<bool> {
    let mut request = BytesMut::new();
    let mut answer = [0];
    let mut wait = watchdog.wait();
    frontend::ssl_request(&mut request);
    tcp.write_all(&request).map_err(|error| DatabaseError::Outage(error.to_string()))?;
    while transferred(tcp.read(&mut answer))?.is_none() {
        wait.check()?;
    }
    match answer {
        [b'S'] => Ok(true),
        [b'N'] => Ok(false),
        [b'E'] => Err(DatabaseError::Outage("the server takes no connection just now".to_owned())),
        _ => Err(DatabaseError::Config(
            "the server does not answer as PostgreSQL does; check the URL's port".to_owned(),
        )),
    }
}

fn shake_hands(mut stream: SslStream<TcpStream>, watchdog: &Watchdog) -> Result<SslStream<TcpStream>> {
    let mut wait = watchdog.wait();
    loop {
        match stream.connect() {
            Ok(()) => return Ok(stream),
            Err(error) if matches!(error.code(), ErrorCode::WANT_READ | ErrorCode::WANT_WRITE) => {
                wait.check()?
            }
            Err(error) if error.to_string().contains("certificate verify failed") => {
                let reason = stream.ssl().verify_result();
                return Err(of_transport(format!("the server's certificate verify failed: {reason}")));
            }
            Err(error) => return Err(of_transport(error.to_string())),
        }
    }
}
