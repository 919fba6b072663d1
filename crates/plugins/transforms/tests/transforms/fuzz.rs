use culvert_testing::{entries, fuzz, joined, split};

use super::*;

/// An input is a class, its settings, a topic and a value.
#[test]
fn transforms() {
    let plain = |payload: &str| format!(r#"{{"schema":null,"payload":{payload}}}"#);
    let inner = struct_of([("value", optional("string"))]);
    let fields = [("before", inner.clone()), ("after", inner.clone()), ("op", optional("string"))];
    let event = json!({
        "schema": with(struct_of(fields), "name", "t.Envelope"),
        "payload": {"before": null, "after": {"value": "v"}, "op": "c"},
    })
    .to_string();
    let typed = json!({
        "schema": struct_of([("a", optional("string")), ("b", inner), ("c", with(optional("int64"), "default", 1))]),
        "payload": {"a": "{}", "b": {"value": "v"}, "c": 7},
    })
    .to_string();
    let seed = |class, settings, value: &str| joined([class, settings, "db.orders-2024"], value);
    let dates = "TimestampConverter$Value";
    let seeds = [
        seed(
            dates,
            "target.type=unix\nformat=EEE, d MMM yy hh:mm:ss.SSS a Z",
            &plain(r#""Thu, 29 Feb 24 11:59:01.500 PM +0200""#),
        ),
        seed(dates, "target.type=Date\nformat=YYYY-'W'ww-u'T'kkmmXXX", &plain(r#""2024-W09-4T2400-05:30""#)),
        seed(
            dates,
            "target.type=string\nfield=c\nunix.precision=seconds\nformat=G y MMMM W D F E K z",
            &typed,
        ),
        seed("TimestampRouter", "topic.format=${topic}-${timestamp}\ntimestamp.format=yyyyMMdd", &typed),
        seed(
            "RegexRouter",
            "regex=(?i)(?<db>\\w+?)\\Q.\\E([\\p{Alpha}&&[^z]]*+)-\\d{1,4}\\z\nreplacement=${db}\\$$2",
            &typed,
        ),
        seed("Cast$Value", "spec=c:float32", &typed),
        seed("Cast$Value", "spec=boolean", &plain(r#""yes""#)),
        seed("Cast$Value", "spec=int8", &plain(r#""12""#)),
        seed("MaskField$Value", "fields=c\nreplacement=5", &typed),
        seed("Flatten$Value", "delimiter=_", &typed),
        seed("ExtractField$Value", "field=b.`value`\nfield.syntax.version=V2", &typed),
        seed("ReplaceField$Value", "renames=a:z\nexclude=c", &typed),
        seed("InsertHeader", "header=h\nvalue.literal=[1,{\"a\":2}]", &typed),
        seed(
            "Filter$Value",
            "filter.type=include\nfilter.condition=$.*[?(@.value =~ /v.*/i && !(@['a'][-1] in [1,'b']) || $.c >= 7.0)]",
            &typed,
        ),
        seed("ExtractTopic$Value", "field=$.b.value\nfield.format=JSON_PATH", &typed),
        seed("MessageTimestampRouter", "message.timestamp.keys=at", &plain(r#"{"at":"2024-02-29T10:00Z"}"#)),
        seed("ExtractNewRecordState", "delete.handling.mode=rewrite\nadd.fields=op,after.value:v", &event),
        seed("ByLogicalTableRouter", "topic.regex=(.*)-\\d+\ntopic.replacement=$1", &event),
        seed("Hash$Value", "field.name=a\nfunction=md5", &typed),
        seed("ConcatFields$Value", "field.names=a,b,c\noutput.field.name=d", &typed),
        seed("FilterByFieldValue$Value", "field.name=c\nfield.value=7", &typed),
        seed("UnwrapTransformation$Value", "", &typed),
        seed("JsonOrRawTransformation$Value", "source=a\ntarget.json=j\ntarget.raw=r", &typed),
    ];
    fuzz(&seeds, |input| {
        let ([class, settings, topic], message) = split(input)?;
        TRANSFORMS.iter().find(|plugin| class_matches(plugin.class, class))?;
        let (transform, findings) = configure(class, &Vec::from_iter(entries(settings)));
        let mut transform = transform.filter(|_| !findings.iter().any(Finding::is_error))?;
        let (arena, mut converter) = (Arena::default(), envelopes());
        let value = converter.read(topic, Some(message), &arena).ok()?;
        let mut record = Record { topic, timestamp: Some(1_700_000_000_000), ..record(value) };
        transform.apply(&mut record, &arena).ok()?;
        converter.write(topic, record.value).ok().map(drop)
    });
}
