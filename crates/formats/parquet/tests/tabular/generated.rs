//! Avro schemas and messages from a seed, with the liberties that producers take.

use culvert_avro::{AvroSchema, Id, Kind, write_bytes, write_long};
use fastrand::Rng;
use serde_json::{Value as Json, json};

pub fn schema(rng: &mut Rng) -> AvroSchema {
    AvroSchema::parse(&record_type(rng, 3).to_string(), []).unwrap()
}

fn name(rng: &mut Rng) -> String {
    format!("N{}", rng.u64(..))
}

fn record_type(rng: &mut Rng, depth: u32) -> Json {
    let fields: Vec<_> = (0..rng.usize(1..5))
        .map(|it| json!({ "name": format!("f{it}"), "type": any_type(rng, depth) }))
        .collect();
    json!({ "type": "record", "name": name(rng), "fields": fields })
}

fn any_type(rng: &mut Rng, depth: u32) -> Json {
    let ty = required_type(rng, depth);
    match rng.u8(..12) {
        0 | 1 => json!(["null", ty]),
        2 => json!([ty, "null"]),
        3 => json!(["boolean", "null", record_type(rng, 0), "string"]),
        4 => json!([record_type(rng, 0), "long", record_type(rng, 0)]),
        5 => json!(["null", { "type": "string", "connect.default": "plain" }]),
        _ => ty,
    }
}

fn required_type(rng: &mut Rng, depth: u32) -> Json {
    match rng.usize(..if depth == 0 { 16 } else { 22 }) {
        index @ 0..7 => ["boolean", "int", "long", "float", "double", "bytes", "string"][index].into(),
        7 => json!({ "type": "int", "connect.type": "int8" }),
        8 => json!({ "type": "int", "connect.type": "int16" }),
        9 => json!({ "type": "int", "logicalType": "date" }),
        10 => json!({ "type": "int", "logicalType": "time-millis" }),
        11 => json!({ "type": "long", "logicalType": "timestamp-millis" }),
        12 => json!({ "type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2 }),
        13 => {
            json!({ "type": "fixed", "name": name(rng), "size": 3, "logicalType": "decimal", "precision": 6 })
        }
        14 => json!({ "type": "fixed", "name": name(rng), "size": 2 }),
        15 => json!({ "type": "enum", "name": name(rng), "symbols": ["A", "BB", "CCC"] }),
        16 | 17 => json!({ "type": "array", "items": any_type(rng, depth - 1) }),
        18 | 19 => json!({ "type": "map", "values": any_type(rng, depth - 1) }),
        _ => record_type(rng, depth - 1),
    }
}

pub fn message(rng: &mut Rng, schema: &AvroSchema) -> Vec<u8> {
    let mut out = Vec::new();
    value(rng, schema, schema.root(), &mut out);
    out
}

fn value(rng: &mut Rng, schema: &AvroSchema, id: Id, out: &mut Vec<u8>) {
    let is_odd = rng.u8(..30) == 0;
    let noise = |rng: &mut Rng, size| (0..size).map(|_| rng.u8(..)).collect::<Vec<_>>();
    match &schema[id].kind {
        Kind::Null => {}
        Kind::Boolean => out.push(rng.u8(..2)),
        Kind::Int if is_odd => write_long(out, rng.i64(..) >> rng.u32(30..50)),
        Kind::Int => write_long(out, rng.i64(0..128)),
        Kind::Long if is_odd => out.extend([0x82, 0x80, 0]),
        Kind::Long => write_long(out, rng.i64(..) >> rng.u32(..64)),
        Kind::Float => out.extend(noise(rng, 4)),
        Kind::Double => out.extend(noise(rng, 8)),
        Kind::Fixed(it) => out.extend(noise(rng, it.size)),
        Kind::Bytes | Kind::String if is_odd => {
            write_bytes(out, rng.choice([&b""[..], b"\0\x01", b"\xFF\xFF", b"seven b"]).unwrap());
        }
        Kind::Bytes => write_bytes(out, &noise(rng, 3)),
        Kind::String => write_bytes(out, rng.choice(["", "tea", "é語🙂"]).unwrap().as_bytes()),
        Kind::Enum(it) => write_long(out, rng.i64(0..it.symbols.len() as i64)),
        Kind::Union(branches) => {
            let index = rng.usize(..branches.len());
            write_long(out, index as i64);
            value(rng, schema, branches[index], out);
        }
        Kind::Record(it) => it.fields.iter().for_each(|field| value(rng, schema, field.ty, out)),
        kind @ (Kind::Array(items) | Kind::Map(items)) => {
            for _ in 0..if is_odd { 2 } else { rng.usize(..2) } {
                let (count, mut block) = (rng.i64(1..6), Vec::new());
                for _ in 0..count {
                    if let Kind::Map(_) = kind {
                        write_bytes(&mut block, format!("k{}", rng.u8(..99)).as_bytes());
                    }
                    value(rng, schema, *items, &mut block);
                }
                if is_odd && rng.bool() {
                    write_long(out, -count);
                    write_long(out, block.len() as i64);
                } else {
                    write_long(out, count);
                }
                out.extend(block);
            }
            out.push(0);
        }
    }
}
