//! Locking all that a manifest can touch.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    app::Result,
    domain::{
        access::{Forbidden, Grant, Permission},
        alarm::Alarm,
        ledger::Ledger,
        manifest::{Address, Inventory, Kind, Manifest},
        name::Name,
    },
    store::{
        Session, alarms,
        groups::{self, IfLocked},
        ledgers, owners,
    },
};

/// What a manifest lists, and what its owner applied before, as far as the caller can reach it.
pub struct Scope {
    pub ledgers: BTreeMap<Name, Ledger>,
    pub alarms: BTreeMap<Name, Alarm>,
    pub owners: BTreeMap<Address, Name>,
}

impl Scope {
    /// Locks the alarms and then the groups in id order, as every other writer does.
    pub async fn lock(db: &mut Session, caller: &Grant, manifest: &Manifest) -> Result<Self> {
        for listed in &manifest.groups {
            caller.may_on(Permission::Operate, &listed.group.name)?;
        }
        owners::lock(db).await?;
        let listed: BTreeSet<_> = manifest.addresses().collect();
        let roots: BTreeSet<_> = listed.iter().map(Address::root).collect();
        let owner = manifest.owner.as_ref();
        let owners = owners::find(db, owner, &Vec::from_iter(roots)).await?;
        let applied = owners.iter().filter(|(_, it)| Some(*it) == owner).map(|(it, _)| it);
        let wanted: BTreeSet<_> = listed.iter().chain(applied).collect();

        let names = wanted.iter().filter(|it| it.kind() == Kind::Alarm).map(|it| it.name());
        let mut alarms = BTreeMap::new();
        for alarm in alarms::lock_all(db, &names.collect::<Vec<_>>()).await? {
            let address = Address::Alarm(alarm.name.clone());
            if alarm.spec.within(caller) {
                alarms.insert(alarm.name.clone(), alarm);
            } else if listed.contains(&address) {
                return Err(Forbidden::Alarm.about(&address).into());
            }
        }

        // An alarm that is changed tells the groups that it used to act on.
        let told = alarms.values().flat_map(|alarm| alarm.spec.groups());
        let names = wanted.iter().filter_map(|it| it.group()).chain(told);
        let names: BTreeSet<_> = names.filter(|name| caller.covers(name)).cloned().collect();
        let ids = groups::ids(db, &Vec::from_iter(names)).await?.into_iter().map(|(_, id)| id);
        let locked = groups::lock(db, &ids.collect::<Vec<_>>(), IfLocked::Wait).await?;
        let ledgers = ledgers::open(db, locked).await?.into_values();
        let ledgers = ledgers.map(|ledger| (ledger.group().name.clone(), ledger)).collect();

        // Until they were locked, a resource could be deleted and made again by hand.
        let roots: BTreeSet<_> = wanted.iter().map(|it| it.root()).collect();
        let owners = owners::find(db, None, &Vec::from_iter(roots)).await?;
        Ok(Self { ledgers, alarms, owners })
    }

    pub fn inventory(&self) -> Inventory {
        Inventory::new(self.ledgers.values(), self.alarms.values(), &self.owners)
    }
}
