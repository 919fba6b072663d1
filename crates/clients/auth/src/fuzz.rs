use culvert_testing::fuzz;

use crate::jks;

#[test]
fn key_stores() {
    let (alias, date, certificate) = (b"\0\x01a", [0; 8], b"\0\x05X.509\0\0\0\x02\x30\0");
    let key = [b"\0\0\0\x2f\x30\x81\x2c\x30\0\x04\x28", &[7; 40][..]].concat();
    let own = [b"\0\0\0\x01", &alias[..], &date, &key, b"\0\0\0\x01", certificate].concat();
    let trusted = [b"\0\0\0\x02", &alias[..], &date, certificate].concat();
    let store = [&jks::MAGIC[..], b"\0\0\0\x02\0\0\0\x02", &own, &trusted, &[0; 20]].concat();
    fuzz(&[store], |input| {
        assert!(!jks::open(input, "", "guess").is_ok_and(|pem| pem.contains("PRIVATE")));
        jks::open(input, "", "").ok().map(drop)
    });
}
