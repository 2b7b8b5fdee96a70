//! Application Auto Scaling. A scalable target is a group whose notes say what it stands for.

mod policies;
mod tagging;
mod targets;

use super::{
    Call, Doc, Error, Params, Result,
    doc::structure,
    names::AwsName,
    notes::{GroupNotes, TargetId},
    params::{Read, at, wanted},
};
use crate::{
    app::{Changeset, Dossier, GroupChangeset},
    domain::{annex::Anchor, fault::Faults, name::Name},
};

pub(super) async fn dispatch(call: &Call<'_>, action: &str, params: Params) -> Result<Doc> {
    match action {
        "RegisterScalableTarget" => targets::register(call, params).await,
        "DeregisterScalableTarget" => targets::deregister(call, params).await,
        "DescribeScalableTargets" => targets::describe(call, params).await,
        "PutScalingPolicy" => policies::put(call, params).await,
        "DeleteScalingPolicy" => policies::delete(call, params).await,
        "DescribeScalingPolicies" => policies::describe(call, params).await,
        "ListTagsForResource" => tagging::list(call, params).await,
        "TagResource" => tagging::put(call, params).await,
        "UntagResource" => tagging::delete(call, params).await,
        _ => Err(Error::unsupported(action)),
    }
}

/// A target as a call names it, with the name of its group.
struct Address {
    id: TargetId,
    group: Name,
}

impl Address {
    fn read(params: &mut Params) -> Read<Self> {
        let (namespace, resource) = (params.need("ServiceNamespace")?, params.need("ResourceId")?);
        Self::new(TargetId { namespace, resource, dimension: params.need("ScalableDimension")? })
    }

    fn new(id: TargetId) -> Read<Self> {
        if id.dimension.split_once(':').is_none_or(|(start, _)| start != id.namespace) {
            return Err(Faults::one(
                "ScalableDimension",
                "must start with the ServiceNamespace and a colon",
            ));
        }
        let name = at("ResourceId", AwsName::qualified(id.resource.clone(), &[&id.dimension]))?;
        Ok(Self { id, group: name.native })
    }

    /// Takes the target's lock.
    async fn open<'a>(&self, changeset: Changeset<'a>) -> Result<(GroupChangeset<'a>, GroupNotes)> {
        let open = changeset.open(&self.group).await?.map(|open| {
            let notes: GroupNotes = open.annexes().read(open.anchor());
            (open, notes)
        });
        let open = open.filter(|(_, notes)| notes.target.as_ref() == Some(&self.id));
        open.ok_or_else(|| Error::not_found("Scalable target", &self.id.resource))
    }
}

/// Which targets a list is about.
struct Selection {
    namespace: String,
    resources: Vec<String>,
    dimension: Option<String>,
}

impl Selection {
    fn read(params: &mut Params, resources: Vec<String>) -> Read<Self> {
        let namespace = params.need("ServiceNamespace")?;
        Ok(Self { namespace, resources, dimension: params.text("ScalableDimension")? })
    }

    /// Their groups, if those can be told without looking at all.
    fn groups(&self) -> Option<Vec<Name>> {
        let dimension = self.dimension.as_ref().filter(|_| !self.resources.is_empty())?;
        let name = |resource: &String| AwsName::qualified(resource.clone(), &[dimension]).ok();
        Some(self.resources.iter().filter_map(name).map(|name| name.native).collect())
    }

    /// The notes of a group, if it is one of them.
    fn pick(&self, dossier: &Dossier) -> Option<(TargetId, GroupNotes)> {
        let notes: GroupNotes = dossier.annexes.read(Anchor::Group(dossier.ledger.group().id));
        let id = notes.target.clone()?;
        let picked = id.namespace == self.namespace
            && wanted(&self.resources, &id.resource)
            && wanted(self.dimension.as_slice(), &id.dimension);
        picked.then_some((id, notes))
    }
}

fn identify(id: &TargetId) -> Doc {
    structure! {
        "ServiceNamespace": &id.namespace,
        "ResourceId": &id.resource,
        "ScalableDimension": &id.dimension,
    }
}
