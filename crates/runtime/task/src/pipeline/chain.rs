//! A connector's transforms, each behind its predicate.

use std::collections::BTreeMap;

use culvert_config::key_type::{List, Text};
use culvert_config::{Key, Section, Severity, simple_name};
use culvert_error::Error;
use culvert_plugin::{Factory, Plugin, Plugins, Predicate, Transform, Verdict};
use culvert_record::{Arena, Record};

use super::{Fault, Stage};
use crate::keys;

#[derive(Clone)]
pub(super) struct ChainPlan(Vec<LinkPlan>);

#[derive(Clone)]
struct LinkPlan {
    transform: Factory<dyn Transform>,
    predicate: Option<Factory<dyn Predicate>>,
    negate: bool,
    stage: Stage,
}

/// By alias; `None` for one whose keys have an error.
type Predicates<'a> = BTreeMap<&'a str, Option<Factory<dyn Predicate>>>;

type Configure<T> = fn(&Section<'_>) -> Option<Factory<T>>;

impl ChainPlan {
    pub fn read(file: &Section<'_>, plugins: &Plugins) -> Option<Self> {
        let mut predicates = Predicates::new();
        for (alias, section) in listed(file, &keys::PREDICATES) {
            section.declare(keys::PREDICATE);
            let configured = configure(plugins.predicates, &section, &keys::PREDICATE_TYPE);
            predicates.insert(alias, configured.map(|(_, predicate)| predicate));
        }
        // Every step is read before a faulty one counts, so that all errors are reported.
        let steps: Vec<_> = listed(file, &keys::TRANSFORMS)
            .iter()
            .map(|(alias, section)| LinkPlan::read(alias, section, &predicates, plugins))
            .collect();
        steps.into_iter().collect::<Option<_>>().map(Self)
    }

    pub fn build(&self) -> Chain {
        let step = |plan: &LinkPlan| TransformStep {
            transform: (plan.transform)(),
            predicate: plan.predicate.as_ref().map(|make| make()),
            negate: plan.negate,
            stage: plan.stage.clone(),
        };
        Chain(self.0.iter().map(step).collect())
    }
}

impl LinkPlan {
    fn read(
        alias: &str,
        section: &Section<'_>,
        predicates: &Predicates<'_>,
        plugins: &Plugins,
    ) -> Option<Self> {
        section.declare(keys::TRANSFORM);
        let configured = configure(plugins.transforms, section, &keys::TRANSFORM_TYPE);
        let negate = section.get(&keys::NEGATE);
        let predicate = match section.given(&keys::GUARD) {
            Some(_) => {
                let find =
                    |name| predicates.get(name).ok_or(format!("`{name}` is not listed in `predicates`"));
                Some(section.parse(&keys::GUARD, find)?.clone()?)
            }
            None if section.is_set(&keys::NEGATE) => {
                let guard = section.full_name(keys::GUARD.name);
                section.error(&keys::NEGATE, format_args!("there is nothing to negate; set `{guard}`"));
                return None;
            }
            None => None,
        };
        let (class, transform) = configured?;
        let label = format!("transforms.{alias} ({})", simple_name(class));
        Some(Self { transform, predicate, negate, stage: Stage { name: "TRANSFORMATION", class, label } })
    }
}

/// The aliases in `list`, each with its section. The keys of any other alias are reported.
fn listed<'a>(file: &Section<'a>, list: &Key<List>) -> Vec<(&'a str, Section<'a>)> {
    let (aliases, family) = (file.get(list), file.within(list.name));
    for (index, alias) in aliases.iter().enumerate() {
        if aliases[..index].contains(alias) {
            file.error(list, format_args!("`{alias}` is listed twice; give each an alias of its own"));
        }
    }
    for (name, _) in family.entries() {
        let is_listed =
            aliases.iter().any(|alias| name.strip_prefix(alias).is_some_and(|it| it.starts_with('.')));
        if !is_listed && let Some((alias, _)) = name.split_once('.') {
            family.within(alias).claim_all();
            family.report(
                Severity::Warning,
                alias,
                format_args!("ignored, since `{}` does not list it", list.name),
            );
        }
    }
    aliases.into_iter().map(|alias| (alias, family.within(alias))).collect()
}

/// The class that `key` names, and what it makes of the rest of the section.
fn configure<T: ?Sized>(
    plugins: &[&'static Plugin<Configure<T>>],
    section: &Section<'_>,
    key: &Key<Text>,
) -> Option<(&'static str, Factory<T>)> {
    let Some(plugin) = Plugin::select(plugins, section, key) else {
        section.claim_all();
        return None;
    };
    section.declare(plugin.keys);
    Some((plugin.class, (plugin.configure)(section)?))
}

pub(super) struct Chain(Vec<TransformStep>);

struct TransformStep {
    transform: Box<dyn Transform>,
    predicate: Option<Box<dyn Predicate>>,
    negate: bool,
    stage: Stage,
}

impl Chain {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn any(&self, holds: impl Fn(&dyn Transform) -> bool) -> bool {
        self.0.iter().any(|step| holds(&*step.transform))
    }

    pub fn only_routers(mut self) -> Self {
        self.0.retain(|step| step.transform.routes());
        self
    }

    pub fn reads_headers(&self) -> bool {
        let mut predicates = self.0.iter().filter_map(|step| step.predicate.as_ref());
        self.any(|transform| transform.reads_headers())
            || predicates.any(|predicate| predicate.reads_headers())
    }

    /// As [`Self::apply`], for a made-up record. It is dropped once there is no telling what a real one would become.
    pub fn try_apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        for TransformStep { transform, predicate, stage, .. } in &mut self.0 {
            let before = *record;
            let outcome = transform.apply(record, arena).map_err(|error| stage.blame(error).error);
            let is_known = if predicate.is_some() {
                // Only the real records show what a predicate says, so either answer must give the same types.
                let types = |record: &Record<'a>| {
                    [record.key, record.value].map(|it| (it.schema, it.value.type_name()))
                };
                outcome.is_ok() && types(record) == types(&before)
            } else {
                outcome? == Verdict::Keep
            };
            if !is_known {
                return Ok(Verdict::Drop);
            }
        }
        Ok(Verdict::Keep)
    }

    /// Each predicate sees the record as the transforms before it have left it.
    #[inline]
    pub fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Box<Fault>> {
        for TransformStep { transform, predicate, negate, stage } in &mut self.0 {
            let applies = predicate.as_mut().is_none_or(|predicate| predicate.test(record) != *negate);
            if !applies {
                continue;
            }
            let verdict = transform.apply(record, arena).map_err(|error| stage.blame(error))?;
            if verdict == Verdict::Drop {
                return Ok(Verdict::Drop);
            }
        }
        Ok(Verdict::Keep)
    }
}
