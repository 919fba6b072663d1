use std::io::{self, Cursor, Read};

use culvert_record::{Arena, Record};
use culvert_testing::{entries, fuzz, joined, split};
use jiff::Timestamp;

use crate::archive::{Archive, Row};
use crate::config::Cuts;
use crate::dialects::aiven;
use crate::naming::Namer;
use crate::naming::TopicNames;
use crate::testing::{configured, record, source};

/// An input is a config, a key that also stands for an object's name, and an object.
#[test]
fn names_and_objects() {
    let fields = "format.output.fields=key,value,offset,timestamp,headers\nfile.compression.type=none";
    let json = r#"{"key":"k","value":{"a":[1]},"offset":1,"timestamp":"2024-02-29T12:00:01.500Z","headers":[{"key":"h","value":null}]}"#;
    let template = "file.name.template={{timestamp:unit=yyyy}}/{{key}}/{{topic}}-{{partition:padding=true}}-{{start_offset}}";
    let seeds = [
        joined([&format!("{fields}\n{template}"), "2024/a%2Fb/t-0000000000-5"], "aw==,dg==,1,2,aA==:dg==;"),
        joined(
            [&format!("{fields}\nformat.output.type=jsonl\naws.s3.prefix={{{{utc_date}}}}/"), "t-0-5"],
            json,
        ),
        joined(
            [
                "file.compression.type=snappy\nculvert.name.template=h={{header:name=h}}/{{key}}/{{topic}}-{{partition}}-{{start_offset}}",
                "../é",
            ],
            b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01\0\0\0\x06\x04\x0cdg==",
        ),
    ];
    fuzz(&seeds, |input| {
        let ([settings, name], object) = split(input)?;
        let settings: Vec<_> = entries(settings).filter(|(key, _)| !key.contains("schema")).collect();
        let sink = configured(&settings, aiven::read).0?;
        let record = Record { timestamp: Some(1), ..record(5, name, object) };
        let Cuts::Shared(naming) = &sink.cuts else { unreachable!("the dialect has templates") };
        _ = Namer::new(naming.clone(), Timestamp::UNIX_EPOCH).place(&source("t"), &record, 0);
        let recognizer = sink.names().recognizer(TopicNames::Any).ok()?;
        _ = (recognizer.facts(name), recognizer.key(name));
        let rows = sink.compression.decompressor(Cursor::new(object.to_vec())).ok()?;
        let line = io::read_to_string(rows.take(1 << 20)).ok()?;
        Archive::of(&sink)?.parse(Row::Line(line.as_bytes()), &Arena::default()).ok().map(drop)
    });
}
