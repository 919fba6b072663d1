use culvert_config::key_type::{List, Text};
use culvert_config::{Key, choices, keys};

pub const TIME_FORMAT: &str = "%Y-%m-%d %H:%M:%S.%6N %z";

choices! {
    pub(crate) enum QuotePolicy { Minimal = "MINIMAL", All = "ALL", None = "NONE" }
}

choices! {
    pub(crate) enum Newline { CrLf = "CRLF", Lf = "LF", Cr = "CR" }
}

choices! {
    pub(crate) enum RowEnd { Lf = "LF", CrLf = "CRLF", Cr = "CR", Nul = "NUL", Nothing = "NO" }
}

keys! {
    pub STDOUT;
    /// Whether the first line has the columns' names.
    PRINTS_NAMES: bool = Key::new("prints_column_names").default("false");
    /// The zone of timestamps.
    STDOUT_ZONE: Text = Key::new("timezone").default("UTC");
}

keys! {
    pub FILE;
    /// A file's name is this, the sequence and the extension.
    PATH_PREFIX: Text = Key::new("path_prefix").required();
    /// Formats the task's number and the run's, which is 0 without `-c`. Unset, `%03d.%02d.` for files and `.%03d.%02d` for S3.
    SEQUENCE: Text = Key::new("sequence_format");
    /// The extension. An encoder adds nothing to it.
    EXTENSION: Text = Key::new("file_ext");
    /// Maps of `type`, which is `gzip` or `bzip2`, and `level`.
    ENCODERS: List = Key::new("encoders");
}

keys! {
    pub CSV;
    /// Whether each file starts with the columns' names.
    HEADER: bool = Key::new("header_line").default("true");
    /// One character.
    DELIMITER: Text = Key::new("delimiter").default(",");
    /// One character.
    QUOTE: Text = Key::new("quote").default("\"");
    /// Which values are quoted. `NONE` escapes delimiters and line breaks instead.
    QUOTE_POLICY: QuotePolicy = Key::new("quote_policy").default("MINIMAL");
    /// Goes before a quote. Unset, it is the quote, or under `NONE` a backslash.
    ESCAPE: Text = Key::new("escape");
    /// What a null is written as.
    NULL: Text = Key::new("null_string").default("");
    /// Ends each row.
    NEWLINE: Newline = Key::new("newline").default("CRLF");
    /// Takes the place of each line break within a value.
    INNER_NEWLINE: Newline = Key::new("newline_in_field").default("LF");
    /// The file's charset.
    CHARSET: Text = Key::new("charset").default("UTF-8");
    /// The zone of timestamps, unless `column_options.<name>.timezone` is set.
    CSV_ZONE: Text = Key::new("default_timezone").default("UTC");
    /// The pattern of timestamps, unless `column_options.<name>.format` is set.
    CSV_TIME_FORMAT: Text = Key::new("default_timestamp_format").default(TIME_FORMAT);
}

keys! {
    pub COLUMN_OPTIONS;
    /// One column's pattern.
    COLUMN_FORMAT: Text = Key::new("format");
    /// One column's zone.
    COLUMN_ZONE: Text = Key::new("timezone");
}

keys! {
    pub JSONL;
    /// The file's charset.
    ENCODING: Text = Key::new("encoding").default("UTF-8");
    /// Ends each row.
    ROW_END: RowEnd = Key::new("newline").default("LF");
    /// String columns whose text is JSON, and is embedded as such.
    JSON_COLUMNS: List = Key::new("json_columns");
    /// The pattern of timestamps: Ruby's if it has a `%`, and otherwise Java's.
    DATE_FORMAT: Text = Key::new("date_format").default(TIME_FORMAT);
    /// The zone of timestamps.
    JSONL_ZONE: Text = Key::new("timezone").default("UTC");
}

impl Newline {
    pub fn text(self) -> &'static str {
        match self {
            Self::CrLf => "\r\n",
            Self::Lf => "\n",
            Self::Cr => "\r",
        }
    }
}

impl RowEnd {
    pub fn text(self) -> &'static str {
        match self {
            Self::Lf => "\n",
            Self::CrLf => "\r\n",
            Self::Cr => "\r",
            Self::Nul => "\0",
            Self::Nothing => "",
        }
    }
}
