use culvert_config::Kind::{Boolean, Choice, List, Text};
use culvert_config::{Key, Kind, keys};

pub const TIME_FORMAT: &str = "%Y-%m-%d %H:%M:%S.%6N %z";
const NEWLINES: Kind = Choice(&["CRLF", "LF", "CR"]);

keys! {
    pub STDOUT;
    /// Whether the first line has the columns' names.
    PRINTS_NAMES = Key::new("prints_column_names", Boolean).default("false");
    /// The zone of timestamps.
    STDOUT_ZONE = Key::new("timezone", Text).default("UTC");
}

keys! {
    pub FILE;
    /// A file's name is this, the sequence and the extension.
    PATH_PREFIX = Key::new("path_prefix", Text).required();
    /// Formats the task's number and the run's, which is 0 without `-c`. Unset, `%03d.%02d.` for files and `.%03d.%02d` for S3.
    SEQUENCE = Key::new("sequence_format", Text);
    /// The extension. An encoder adds nothing to it.
    EXTENSION = Key::new("file_ext", Text);
    /// Maps of `type`, which is `gzip` or `bzip2`, and `level`.
    ENCODERS = Key::new("encoders", List);
}

keys! {
    pub CSV;
    /// Whether each file starts with the columns' names.
    HEADER = Key::new("header_line", Boolean).default("true");
    /// One character.
    DELIMITER = Key::new("delimiter", Text).default(",");
    /// One character.
    QUOTE = Key::new("quote", Text).default("\"");
    /// Which values are quoted. `NONE` escapes delimiters and line breaks instead.
    QUOTE_POLICY = Key::new("quote_policy", Choice(&["MINIMAL", "ALL", "NONE"])).default("MINIMAL");
    /// Goes before a quote. Unset, it is the quote, or under `NONE` a backslash.
    ESCAPE = Key::new("escape", Text);
    /// What a null is written as.
    NULL = Key::new("null_string", Text).default("");
    /// Ends each row.
    NEWLINE = Key::new("newline", NEWLINES).default("CRLF");
    /// Takes the place of each line break within a value.
    INNER_NEWLINE = Key::new("newline_in_field", NEWLINES).default("LF");
    /// The file's charset.
    CHARSET = Key::new("charset", Text).default("UTF-8");
    /// The zone of timestamps, unless `column_options.<name>.timezone` is set.
    CSV_ZONE = Key::new("default_timezone", Text).default("UTC");
    /// Their pattern, unless `column_options.<name>.format` is set.
    CSV_TIME_FORMAT = Key::new("default_timestamp_format", Text).default(TIME_FORMAT);
}

keys! {
    pub COLUMN_OPTIONS;
    /// One column's pattern.
    COLUMN_FORMAT = Key::new("format", Text);
    /// Its zone.
    COLUMN_ZONE = Key::new("timezone", Text);
}

keys! {
    pub JSONL;
    /// The file's charset.
    ENCODING = Key::new("encoding", Text).default("UTF-8");
    /// Ends each row.
    ROW_END = Key::new("newline", Choice(&["LF", "CRLF", "CR", "NUL", "NO"])).default("LF");
    /// String columns whose text is JSON, and is embedded as such.
    JSON_COLUMNS = Key::new("json_columns", List);
    /// The pattern of timestamps: Ruby's if it has a `%`, and otherwise Java's.
    DATE_FORMAT = Key::new("date_format", Text).default(TIME_FORMAT);
    /// Their zone.
    JSONL_ZONE = Key::new("timezone", Text).default("UTC");
}

pub fn newline(name: &str) -> &'static str {
    match name {
        "CRLF" => "\r\n",
        "CR" => "\r",
        "NUL" => "\0",
        "NO" => "",
        _ => "\n",
    }
}
