//! An output, as the host gets it.

use std::fmt;
use std::sync::Arc;

use shadekiln_backends::reflect::schema::Reflection;
use shadekiln_project::{Target, Variant};
use shadekiln_queries::{Digest, OutputInfo};

use crate::out::manifest::Entry;

/// One variant in one target. Cheap to clone.
#[derive(Clone)]
pub struct Output {
    data: Arc<Data>,
    interface_changed: bool,
}

struct Data {
    variant: Variant,
    info: OutputInfo,
    digest: Digest,
    bytes: Option<Arc<Vec<u8>>>,
}

impl Output {
    pub(crate) fn new(
        variant: &Variant,
        info: &OutputInfo,
        digest: Digest,
        bytes: Option<Arc<Vec<u8>>>,
        previous: Option<&Output>,
    ) -> Output {
        let interface_changed = previous.is_none_or(|old| old.info().interface != info.interface);
        let data = Data { variant: variant.clone(), info: info.clone(), digest, bytes };
        Output { data: Arc::new(data), interface_changed }
    }

    /// Its path in the output folder, such as `spirv/shaders/sky.frag.spv`. It is its name even
    /// where nothing is written.
    pub fn path(&self) -> &str {
        &self.info().path
    }

    /// The language that it is in.
    pub fn target(&self) -> Target {
        self.info().target
    }

    /// What it was made from.
    pub fn variant(&self) -> &Variant {
        &self.data.variant
    }

    /// The name of its entry point in the source, unless it has several or none.
    pub fn entry(&self) -> Option<&str> {
        self.info().entry.as_ref().map(|(name, _)| &**name)
    }

    /// That entry point's stage, such as `fragment`.
    pub fn stage(&self) -> Option<&'static str> {
        self.info().entry.as_ref().map(|(_, stage)| stage.name())
    }

    /// The compiled shader. It is empty under [`keep_bytes(false)`](crate::Builder::keep_bytes).
    pub fn bytes(&self) -> &[u8] {
        self.data.bytes.as_ref().map_or(&[], |bytes| bytes)
    }

    /// Whether its resources, varyings, constants or workgroup size differ from those of the
    /// version before, so that a pipeline's layout must be made again. It is `true` for a new one.
    pub fn interface_changed(&self) -> bool {
        self.interface_changed
    }

    /// The values in an output of [`Target::Reflect`].
    pub fn reflection(&self) -> Option<Reflection> {
        (self.target() == Target::Reflect).then(|| serde_json::from_slice(self.bytes()).ok())?
    }

    pub(crate) fn or_interface_changed(mut self, changed: bool) -> Output {
        self.interface_changed |= changed;
        self
    }

    pub(crate) fn info(&self) -> &OutputInfo {
        &self.data.info
    }

    pub(crate) fn digest(&self) -> Digest {
        self.data.digest
    }

    pub(crate) fn shared_path(&self) -> Arc<str> {
        self.info().path.clone()
    }

    pub(crate) fn shared_bytes(&self) -> Option<Arc<Vec<u8>>> {
        self.data.bytes.clone()
    }

    pub(crate) fn manifest_entry(&self) -> Entry {
        let variant = self.variant();
        Entry {
            path: self.path().into(),
            target: self.target().name().into(),
            source: variant.source().into(),
            permutation: variant.permutation().into(),
            defines: variant.defines().map(|(name, value)| (name.into(), value.into())).collect(),
            entry: self.entry().map(String::from),
            stage: self.stage().map(String::from),
        }
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.path(), self.digest().size)
    }
}
