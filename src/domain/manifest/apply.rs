//! A request to apply a manifest, and what it may touch.

use std::collections::BTreeSet;

use super::{Address, Inventory, Manifest, ManifestDraft, Part, Review};
use crate::domain::{
    group::GroupDraft,
    input::{fault::Faults, field::Field},
    value::name::Name,
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ApplyDraft {
    pub manifest: Field<ManifestDraft>,
    pub prune: Field<bool>,
    pub take_over: Field<bool>,
    pub strict: Field<bool>,
    pub dry_run: Field<bool>,
    pub faults: Faults,
}

#[derive(Debug, Clone, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "they are switches that combine freely")]
pub struct Apply {
    pub manifest: Manifest,
    /// Its groups as unchecked drafts, since a write checks each against the stored group.
    pub written_groups: Vec<GroupDraft>,
    pub prune: bool,
    pub take_over: bool,
    pub strict: bool,
    pub dry_run: bool,
}

impl ApplyDraft {
    pub fn check(self) -> Result<Apply, Faults> {
        let mut faults = self.faults;
        let written = self.manifest.required("manifest", "{\"groups\": [...]}", &mut faults);
        let ownerless = written.as_ref().is_some_and(|draft| !draft.owner.is_set());
        let groups = written.iter().flat_map(|draft| draft.groups.items());
        let written_groups = groups.map(|draft| draft.group.clone()).collect();
        let manifest = written.and_then(|draft| faults.keep("manifest", draft.check()));

        let mut switch = |field: Field<bool>, name| field.optional(name, &mut faults) == Some(true);
        let (prune, take_over) = (switch(self.prune, "prune"), switch(self.take_over, "take_over"));
        let (strict, dry_run) = (switch(self.strict, "strict"), switch(self.dry_run, "dry_run"));
        if ownerless && (prune || take_over) {
            let message = "is required to prune or to take over: a name for this manifest, such \
                           as \"web-team\"";
            faults.add("manifest.owner", message);
        }
        faults.finish(manifest.map(|manifest| Apply {
            manifest,
            written_groups,
            prune,
            take_over,
            strict,
            dry_run,
        }))
    }
}

impl Apply {
    /// The resources that are not yet marked as the owner's. The error names what belongs to
    /// another owner. A manifest without an owner acts like a manual edit, and changes no marks.
    pub fn claims(&self, stored: &Inventory) -> Result<Vec<Address>, String> {
        let Some(owner) = &self.manifest.owner else { return Ok(Vec::new()) };
        let mut claims = Vec::new();
        for address in self.manifest.addresses() {
            match stored.owners.get(&address).and_then(Option::as_ref) {
                Some(holder) if holder == owner => {}
                Some(holder) if !self.take_over => {
                    return Err(format!(
                        "the {address} belongs to the owner {holder}, and two manifests would undo \
                         each other; rename it, or take it over (--take-over, or \"take_over\")"
                    ));
                }
                _ => claims.push(address),
            }
        }
        Ok(claims)
    }

    /// What the owner has applied and no longer lists. It is an error if pruning that would also
    /// delete something that is not the owner's.
    pub fn leftovers(&self, stored: &Inventory) -> Result<BTreeSet<Address>, String> {
        let Some(owner) = &self.manifest.owner else { return Ok(BTreeSet::new()) };
        let listed: BTreeSet<_> = self.manifest.addresses().collect();
        let whole =
            |address: &Address| Some(Address::Group(address.group()?.clone(), Part::Itself));
        let is_going = |it: &Address| it.group().is_some_and(|group| stored.going.contains(group));
        let own = stored.owners.iter().filter(|(_, it)| it.as_ref() == Some(owner));
        let own = own.map(|(address, _)| address);
        let leftovers: BTreeSet<_> =
            own.filter(|it| !listed.contains(it) && !is_going(it)).cloned().collect();

        let is_caught = |address: &&Address| {
            !leftovers.contains(address) && whole(address).is_some_and(|it| leftovers.contains(&it))
        };
        match stored.owners.keys().find(is_caught).filter(|_| self.prune) {
            Some(caught) => Err(format!(
                "pruning the group {} would delete the {caught}, which {owner} did not apply; \
                 delete that first, or keep the group in the manifest",
                caught.root()
            )),
            None => Ok(leftovers),
        }
    }

    /// The policies and schedules of its groups that are neither listed nor its owner's.
    pub fn foreign(&self, stored: &Inventory) -> BTreeSet<Address> {
        let listed: BTreeSet<_> = self.manifest.addresses().collect();
        let is_foreign = |(address, owner): &(&Address, &Option<Name>)| {
            let group = address.group().map(|name| Address::Group(name.clone(), Part::Itself));
            group.is_some_and(|group| listed.contains(&group))
                && !listed.contains(address)
                && (owner.is_none() || **owner != self.manifest.owner)
        };
        stored.owners.iter().filter(is_foreign).map(|(address, _)| address.clone()).collect()
    }

    pub fn commits(&self, reviews: &[Review]) -> bool {
        let warned = reviews.iter().any(|review| !review.warnings.is_empty());
        !(self.dry_run || (self.strict && warned))
    }
}
