use bumpalo::Bump;
use culvert_config::{Config, Settings};
use culvert_plugin::WorkerContext;
use culvert_record::Decimal;
use culvert_testing::{entries, fuzz, joined, split};

use crate::databases::postgres::{POSTGRESQL, numeric};
use crate::{CONFLUENT_SOURCE, escapes};

/// An input is a source's config, with its URL and views, and a number that goes to PostgreSQL and back.
#[test]
fn configs_and_numbers() {
    let source = "topic.prefix=t\nmode=bulk\ndb.timezone=Asia/Kolkata\ninline.views.definitions=(SELECT ',' FROM t)\n\
                  inline.views.tags=v\nconnection.url=jdbc:";
    let seed = |(url, number)| joined([&format!("{source}{url}"), number], "");
    let seeds = [
        ("postgresql://[::1]:5432/d%20b?user=a&connectTimeout=3&currentSchema=s", "-12345.678"),
        ("mysql://127.0.0.1/db?zeroDateTimeBehavior=convertToNull&tinyInt1isBit=false", "1e40"),
        ("oracle:thin:ann/\"a@b\"@//db:1521/x?password=c", "0"),
        ("sqlite:file:a.db?date_class=text", ".0001"),
    ];
    fuzz(&seeds.map(seed), |input| {
        let ([settings, number], _) = split(input)?;
        let bump = Bump::new();
        let config = Config::new(Settings::new("source", entries(settings)));
        (CONFLUENT_SOURCE.configure)(&config.root(), &WorkerContext::default())?;
        escapes::expand(settings, &*(POSTGRESQL.dialect)());
        let number = Decimal::parse(number, &bump)?;
        let mut wire = Vec::new();
        numeric::encode(&number.plain_text().ok()?, &mut wire);
        assert_eq!(numeric::decode(&wire, &bump), number.rescale(number.scale.max(0), &bump));
        Some(())
    });
}
