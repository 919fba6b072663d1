//! The fields that a sink writes.

pub struct FieldFilter {
    listed: Vec<Listed>,
    /// Whether it takes only the listed fields, and not all others.
    takes_listed: bool,
    ignores_case: bool,
}

struct Listed {
    /// `None` stands for every topic.
    topic: Option<String>,
    field: String,
}

impl FieldFilter {
    /// An empty list takes every field.
    pub fn only(fields: &[&str]) -> Self {
        let listed = fields.iter().map(|&field| Listed { topic: None, field: field.to_owned() }).collect();
        Self { listed, takes_listed: !fields.is_empty(), ignores_case: false }
    }

    /// From items of `field` or `topic:field`.
    pub fn by_topic(items: &[&str], takes_listed: bool) -> Self {
        let listed = |item: &&str| match item.split_once(':') {
            Some((topic, field)) => {
                Listed { topic: Some(topic.trim().to_owned()), field: field.trim().to_owned() }
            }
            None => Listed { topic: None, field: (*item).to_owned() },
        };
        Self { listed: items.iter().map(listed).collect(), takes_listed, ignores_case: false }
    }

    pub fn in_any_case(self, ignores_case: bool) -> Self {
        Self { ignores_case, ..self }
    }

    /// Whether a field is written. One that `has_any_case` is meant by its name in any case.
    pub fn takes(&self, topic: &str, field: &str, has_any_case: bool) -> bool {
        let ignores_case = has_any_case || self.ignores_case;
        let is_called =
            |name: &str| name == field || (ignores_case && name.to_lowercase() == field.to_lowercase());
        let means_it = |listed: &Listed| {
            listed.topic.as_ref().is_none_or(|only| only == topic) && is_called(&listed.field)
        };
        self.listed.iter().any(means_it) == self.takes_listed
    }
}
