//! Protobuf's encoding, below any schema.

/// What is wrong with some bytes.
pub(crate) type Malformed = &'static str;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WireType {
    Varint = 0,
    Fixed64 = 1,
    Delimited = 2,
    StartGroup = 3,
    EndGroup = 4,
    Fixed32 = 5,
}

/// One field as it lies in a message.
#[derive(Clone, Copy)]
pub(crate) struct Raw<'a> {
    pub wire_type: WireType,
    /// The content of a varint or a fixed width.
    pub bits: u64,
    /// The content of a delimited field or a group.
    pub bytes: &'a [u8],
}

/// The bytes that are still to be read.
pub(crate) struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next field, with its number.
    #[inline]
    pub fn field(&mut self) -> Result<(u32, Raw<'a>), Malformed> {
        let (number, wire_type) = self.tag()?;
        Ok((number, self.content(wire_type)?))
    }

    #[inline]
    pub fn content(&mut self, wire_type: WireType) -> Result<Raw<'a>, Malformed> {
        let (bits, bytes): (u64, &[u8]) = match wire_type {
            WireType::Varint => (self.varint()?, &[]),
            WireType::Fixed32 => (u32::from_le_bytes(self.fixed()?).into(), &[]),
            WireType::Fixed64 => (u64::from_le_bytes(self.fixed()?), &[]),
            WireType::Delimited => {
                let length = usize::try_from(self.varint()?).unwrap_or(usize::MAX);
                (0, self.0.split_off(..length).ok_or("a length exceeds the bytes that remain")?)
            }
            WireType::StartGroup => (0, self.group()?),
            WireType::EndGroup => return Err("a group ends that has not begun"),
        };
        Ok(Raw { wire_type, bits, bytes })
    }

    #[inline]
    pub fn varint(&mut self) -> Result<u64, Malformed> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.fixed()?;
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err("a varint has over ten bytes")
    }

    #[inline]
    fn fixed<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or("the bytes end in the middle of a field")?;
        self.0 = rest;
        Ok(*bytes)
    }

    #[inline]
    fn tag(&mut self) -> Result<(u32, WireType), Malformed> {
        let tag = self.varint()?;
        let wire_type = match tag & 7 {
            0 => WireType::Varint,
            1 => WireType::Fixed64,
            2 => WireType::Delimited,
            3 => WireType::StartGroup,
            4 => WireType::EndGroup,
            5 => WireType::Fixed32,
            _ => return Err("a field has an unknown wire type"),
        };
        match u32::try_from(tag) {
            Ok(tag @ 8..) => Ok((tag >> 3, wire_type)),
            _ => Err("a field's number is out of range"),
        }
    }

    /// Finds a group's end by counting, so that nesting takes no stack.
    #[cold]
    fn group(&mut self) -> Result<&'a [u8], Malformed> {
        let (start, mut open) = (self.0, 1_usize);
        loop {
            let length = start.len() - self.0.len();
            match self.tag()?.1 {
                WireType::StartGroup => open += 1,
                WireType::EndGroup if open == 1 => return Ok(&start[..length]),
                WireType::EndGroup => open -= 1,
                other => _ = self.content(other)?,
            }
        }
    }
}

pub(crate) fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)).cast_unsigned()
}

pub(crate) fn unzigzag(bits: u64) -> i64 {
    (bits >> 1).cast_signed() ^ -(bits & 1).cast_signed()
}

pub(crate) fn put_varint(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

pub(crate) fn put_tag(out: &mut Vec<u8>, number: u32, wire_type: WireType) {
    put_varint(out, u64::from(number) << 3 | wire_type as u64);
}

/// Appends a delimited field whose length is known only once `content` has written it.
pub(crate) fn put_delimited<T>(out: &mut Vec<u8>, number: u32, content: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    put_tag(out, number, WireType::Delimited);
    let start = out.len();
    let result = content(out);
    let end = out.len();
    put_varint(out, (end - start) as u64);
    let prefix = out.len() - end;
    out[start..].rotate_right(prefix);
    result
}
