/// Why something did not work, by whose fault it is. The text gives the cause and the likely fix;
/// the worker adds the connector and the record.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// This record cannot be handled, and the next one may be fine.
    #[error("{0}")]
    Record(String),
    /// Something outside is unavailable. Nothing has changed, and the same call will work later.
    #[error("{0}")]
    Outage(String),
    /// Nothing will work until a person changes a setting.
    #[error("{0}")]
    Config(String),
}

impl Failure {
    /// The same failure, with `place` before its text.
    pub fn at(mut self, place: impl std::fmt::Display) -> Self {
        let (Self::Record(text) | Self::Outage(text) | Self::Config(text)) = &mut self;
        *text = format!("{place}: {text}");
        self
    }
}
