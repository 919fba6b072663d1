use super::template::Variable::{Data, Key, Partition, StartOffset, Timestamp, Topic};
use super::template::{Template, Variable};

/// Which records share an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Grouping {
    /// The records of one partition.
    Partition,
    /// The records of one key in one partition.
    PartitionAndKey,
    /// No records do: each name keeps its last record.
    Latest,
}

/// Each grouping with the variables that it needs, and those that it may have. The first fit wins.
const RULES: [(Grouping, &[Variable], &[Variable]); 3] = [
    (Grouping::PartitionAndKey, &[Topic, Partition, StartOffset, Key], &[Timestamp, Data]),
    (Grouping::Partition, &[Topic, Partition, StartOffset], &[Timestamp, Data]),
    (Grouping::Latest, &[Key], &[Topic, Partition]),
];

impl Grouping {
    /// Like the original, this lets any further variable pass beside an optional one, and sets it aside.
    pub fn of(template: &mut Template) -> Result<Self, String> {
        let used: Vec<_> = template.variables().collect();
        let fits = |(_, needed, optional): &(_, &[Variable], &[Variable])| {
            needed.iter().all(|variable| used.contains(variable))
                && (used.iter().all(|variable| needed.contains(variable))
                    || optional.iter().any(|variable| used.contains(variable)))
        };
        let (grouping, needed, optional) = RULES.into_iter().find(fits).ok_or(
            "use {{topic}}, {{partition}} and {{start_offset}}, with {{timestamp:unit=…}} and {{key}} if you like; \
             or, to keep each key's last record, {{key}} with at most {{topic}} and {{partition}}",
        )?;
        template.set_aside(|variable| !needed.contains(&variable) && !optional.contains(&variable));
        Ok(grouping)
    }
}
