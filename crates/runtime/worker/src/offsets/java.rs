//! A `HashMap<byte[], byte[]>` in Java's serialization.

use culvert_task::source::OffsetEntries;

/// The stream's magic, and the description of the class with its two fields.
const MAP: &[u8] = b"\xac\xed\0\x05sr\0\x11java.util.HashMap\x05\x07\xda\xc1\xc3\x16\x60\xd1\x03\0\x02\
                     F\0\x0aloadFactorI\0\x09thresholdxp";
const LOAD_FACTOR: f32 = 0.75;
/// Eight raw bytes follow: the numbers of buckets and of entries.
const COUNTS: &[u8] = b"\x77\x08";
/// The first array describes its class, and the others refer to that.
const FIRST_ARRAY: &[u8] = b"ur\0\x02[B\xac\xf3\x17\xf8\x06\x08\x54\xe0\x02\0\0xp";
const LATER_ARRAY: &[u8] = b"uq\0\x7e\0\x02";
const NULL: &[u8] = b"p";
const END: &[u8] = b"x";

/// As in Java, an empty file holds no entries.
pub fn read(mut input: &[u8]) -> Option<OffsetEntries> {
    if input.is_empty() {
        return Some(OffsetEntries::new());
    }
    input = input.strip_prefix(MAP)?.get(8..)?.strip_prefix(COUNTS)?;
    let (_buckets, count) = (number(&mut input)?, number(&mut input)?);
    let mut entries = OffsetEntries::new();
    for _ in 0..count {
        let key = array(&mut input)?;
        let value = match input.strip_prefix(NULL) {
            Some(rest) => {
                input = rest;
                None
            }
            None => Some(array(&mut input)?),
        };
        entries.insert(key, value);
    }
    (input == END).then_some(entries)
}

fn array(input: &mut &[u8]) -> Option<Vec<u8>> {
    *input = input.strip_prefix(FIRST_ARRAY).or(input.strip_prefix(LATER_ARRAY))?;
    let length = number(input)?;
    Some(input.split_off(..length)?.to_vec())
}

fn number(input: &mut &[u8]) -> Option<usize> {
    Some(u32::from_be_bytes(input.split_off(..4)?.try_into().ok()?) as usize)
}

pub fn write(entries: &OffsetEntries) -> Vec<u8> {
    let number = |number: usize| (number as u32).to_be_bytes();
    let buckets = (entries.len() * 4).div_ceil(3).next_power_of_two().max(16);
    let (threshold, count) = (number(buckets / 4 * 3), number(entries.len()));
    let mut output = [MAP, &LOAD_FACTOR.to_be_bytes(), &threshold, COUNTS, &number(buckets), &count].concat();
    let mut header = FIRST_ARRAY;
    for array in entries.iter().flat_map(|(key, value)| [Some(key), value.as_ref()]) {
        match array {
            Some(bytes) => output.extend([header, &number(bytes.len()), bytes].concat()),
            None => output.extend(NULL),
        }
        header = LATER_ARRAY;
    }
    output.extend(END);
    output
}

#[cfg(test)]
mod tests {
    use culvert_task::source::{Offset, Offsets};
    use serde_json::json;

    use super::*;

    /// Java 17 wrote it, for Connect 4.1.
    const STORED: &[u8] = b"\xac\xed\0\x05sr\0\x11java.util.HashMap\x05\x07\xda\xc1\xc3\x16`\xd1\x03\0\x02F\0\x0aloadFactor\
        I\0\x09thresholdxp?@\0\0\0\0\0\x0cw\x08\0\0\0\x10\0\0\0\x01ur\0\x02[B\xac\xf3\x17\xf8\x06\x08T\xe0\x02\0\0xp\
        \0\0\0\x16[\"shop\",{\"table\":\"a\"}]uq\0~\0\x02\0\0\0\x12{\"incrementing\":7}x";

    #[test]
    fn a_stored_file_is_read_and_written() {
        let offset = Offset { partition: json!({"table": "a"}), position: json!({"incrementing": 7}) };
        assert_eq!(write(&OffsetEntries::from([offset.entry("shop")])), STORED);
        assert_eq!(Offsets::among(&read(STORED).unwrap(), "shop").into_vec(), [offset]);
    }

    #[test]
    fn entries_come_back_and_no_part_of_a_file_passes_for_one() {
        let entries = OffsetEntries::from([(b"a".to_vec(), Some(b"1".to_vec())), (b"b".to_vec(), None)]);
        let file = write(&entries);
        assert_eq!(read(&file), Some(entries));
        assert_eq!(read(&write(&OffsetEntries::new())), Some(OffsetEntries::new()));
        assert!((1..file.len()).all(|length| read(&file[..length]).is_none()));
    }
}
