//! JDBC's functions, as in `{fn ucase(name)}`, in PostgreSQL's SQL.

/// A function that is not listed has the same name in PostgreSQL.
pub fn native(name: &str, arguments: &[&str]) -> String {
    let call = |name: &str| format!("{name}({})", arguments.join(","));
    match (name, arguments) {
        ("ceiling", _) => call("ceil"),
        ("char", _) => call("chr"),
        ("ifnull", _) => call("coalesce"),
        ("lcase", _) => call("lower"),
        ("log", _) => call("ln"),
        ("log10", _) => call("log"),
        ("rand", []) => call("random"),
        ("substring", _) => call("substr"),
        ("truncate", _) => call("trunc"),
        ("ucase", _) => call("upper"),
        ("concat", _) => format!("({})", arguments.join("||")),
        ("insert", [text, start, length, new]) => {
            format!("overlay({text} PLACING {new} FROM {start} FOR {length})")
        }
        ("length", [text]) => format!("length(rtrim({text}))"),
        ("locate", [part, text]) => format!("strpos({text}, {part})"),
        ("locate", [part, text, start]) => {
            format!("coalesce(nullif(strpos(substr({text}, {start}), {part}), 0) + ({start}) - 1, 0)")
        }
        ("space", [count]) => format!("repeat(' ', {count})"),
        ("curdate", []) => "current_date".to_owned(),
        ("curtime", []) => "current_time".to_owned(),
        ("database", []) => call("current_database"),
        ("user", []) => "user".to_owned(),
        ("dayname", [time]) => format!("to_char({time}, 'Day')"),
        ("monthname", [time]) => format!("to_char({time}, 'Month')"),
        ("dayofmonth", [time]) => format!("extract(day FROM {time})"),
        ("dayofweek", [time]) => format!("(extract(dow FROM {time}) + 1)"),
        ("dayofyear", [time]) => format!("extract(doy FROM {time})"),
        ("second" | "minute" | "hour" | "week" | "month" | "quarter" | "year", [time]) => {
            format!("extract({name} FROM {time})")
        }
        ("timestampadd", [unit, count, time]) => format!("(({count}) * {} + ({time}))", interval(unit)),
        ("timestampdiff", [unit, from, to]) => {
            format!("trunc(extract(epoch FROM ({to}) - ({from})) / extract(epoch FROM {}))", interval(unit))
        }
        _ => call(name),
    }
}

/// `unit` is such as `SQL_TSI_DAY`.
fn interval(unit: &str) -> String {
    match unit.trim().to_lowercase().trim_start_matches("sql_tsi_") {
        "quarter" => "interval '3 months'".to_owned(),
        unit => format!("interval '1 {unit}'"),
    }
}
