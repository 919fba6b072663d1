//! The list of a binary's plug-ins.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section};

use crate::plugin::{Plugin, PluginInfo, PluginKind, unsupported};
use crate::{ConverterPlugin, PredicatePlugin, SinkPlugin, SourcePlugin, TransformPlugin};

/// Every plug-in of a binary.
pub struct Plugins {
    /// The sinks among the choices for `connector.class`.
    pub sinks: &'static [&'static SinkPlugin],
    /// The sources among them.
    pub sources: &'static [&'static SourcePlugin],
    /// The choices for `key.converter`, `value.converter` and `header.converter`.
    pub converters: &'static [&'static ConverterPlugin],
    /// The choices for `transforms.<alias>.type`.
    pub transforms: &'static [&'static TransformPlugin],
    /// The choices for `predicates.<alias>.type`.
    pub predicates: &'static [&'static PredicatePlugin],
}

/// A connector's class.
#[derive(Clone, Copy)]
pub enum ConnectorPlugin {
    /// It reads Kafka.
    Sink(&'static SinkPlugin),
    /// It writes to Kafka.
    Source(&'static SourcePlugin),
}

impl ConnectorPlugin {
    /// Its line in a list of plug-ins.
    pub fn info(self) -> PluginInfo {
        match self {
            Self::Sink(plugin) => plugin.info(PluginKind::Sink),
            Self::Source(plugin) => plugin.info(PluginKind::Source),
        }
    }
}

impl Plugins {
    /// [`Plugin::select`], among the sinks and the sources.
    pub fn connector(&self, section: &Section<'_>, key: &Key<Text>) -> Option<ConnectorPlugin> {
        section.parse(key, |written| self.find_connector(written))
    }

    /// The sink or source that `written` names.
    pub fn find_connector(&self, written: &str) -> Result<ConnectorPlugin, String> {
        let sink = Plugin::find(self.sinks, written).map(ConnectorPlugin::Sink);
        let found = sink.or_else(|| Plugin::find(self.sources, written).map(ConnectorPlugin::Source));
        let classes = Plugin::classes(self.sinks).chain(Plugin::classes(self.sources));
        found.ok_or_else(|| unsupported(written, classes))
    }

    /// Every plug-in, connectors first.
    pub fn infos(&self) -> impl Iterator<Item = PluginInfo> {
        fn of<C>(kind: PluginKind, plugins: &[&'static Plugin<C>]) -> Vec<PluginInfo> {
            plugins.iter().map(|plugin| plugin.info(kind)).collect()
        }
        let kinds = [
            of(PluginKind::Sink, self.sinks),
            of(PluginKind::Source, self.sources),
            of(PluginKind::Transformation, self.transforms),
            of(PluginKind::Predicate, self.predicates),
            of(PluginKind::Converter, self.converters),
            of(PluginKind::HeaderConverter, self.converters),
        ];
        kinds.into_iter().flatten()
    }
}
