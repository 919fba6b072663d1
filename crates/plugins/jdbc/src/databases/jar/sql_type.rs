//! The numbers of `java.sql.Types`.

/// A driver's number for a column's type. Vendors add their own to these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SqlType(pub i32);

impl SqlType {
    pub const BIT: Self = Self(-7);
    pub const BOOLEAN: Self = Self(16);
    pub const TINYINT: Self = Self(-6);
    pub const SMALLINT: Self = Self(5);
    pub const INTEGER: Self = Self(4);
    pub const BIGINT: Self = Self(-5);
    pub const REAL: Self = Self(7);
    pub const FLOAT: Self = Self(6);
    pub const DOUBLE: Self = Self(8);
    pub const NUMERIC: Self = Self(2);
    pub const DECIMAL: Self = Self(3);
    pub const CHAR: Self = Self(1);
    pub const VARCHAR: Self = Self(12);
    pub const LONGVARCHAR: Self = Self(-1);
    pub const CLOB: Self = Self(2005);
    pub const NCHAR: Self = Self(-15);
    pub const NVARCHAR: Self = Self(-9);
    pub const LONGNVARCHAR: Self = Self(-16);
    pub const NCLOB: Self = Self(2011);
    pub const BINARY: Self = Self(-2);
    pub const VARBINARY: Self = Self(-3);
    pub const LONGVARBINARY: Self = Self(-4);
    pub const BLOB: Self = Self(2004);
    pub const DATE: Self = Self(91);
    pub const TIME: Self = Self(92);
    pub const TIMESTAMP: Self = Self(93);
    pub const TIMESTAMP_WITH_TIMEZONE: Self = Self(2014);
    pub const STRUCT: Self = Self(2002);
    pub const ARRAY: Self = Self(2003);
    pub const OTHER: Self = Self(1111);
    pub const SQLXML: Self = Self(2009);

    /// Whether it is text in the database's national character set, which holds all of Unicode.
    pub fn is_national(self) -> bool {
        matches!(self, Self::NCHAR | Self::NVARCHAR | Self::LONGNVARCHAR | Self::NCLOB)
    }

    /// Whether it is text in a character set that may lack some characters.
    pub fn is_plain_text(self) -> bool {
        matches!(self, Self::CHAR | Self::VARCHAR | Self::LONGVARCHAR | Self::CLOB)
    }
}
