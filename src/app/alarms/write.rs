//! Changing alarms. Each write locks the alarm first, and then any groups that must hear of it.
//!
//! The functions that take a session do not commit, so that several can share a transaction.

use super::{reachable, read_groups};
use crate::{
    app::{App, Error, Result, Saved, Write, announce::announce, edit::expect},
    domain::{
        access::{Forbidden, Grant, Permission},
        activity::Entry,
        alarm::{Alarm, AlarmDraft, AlarmSpec, AlarmView, News, SetStateDraft, Status},
        fault::Faults,
        id::Precondition,
        metric::Watcher,
        name::Name,
    },
    store::{
        Session, Transaction, alarms,
        groups::{self, IfLocked},
        installation, ledgers, sampled_queries, transitions,
    },
};

impl App {
    pub async fn write_alarm(
        &self,
        caller: &Grant,
        write: &Write,
        draft: AlarmDraft,
    ) -> Result<Saved<AlarmView>> {
        let mut db = self.store().begin(Transaction::Edit).await?;
        let Saved { value: view, created } =
            self.write_alarm_in(&mut db, caller, write, draft).await?;
        let view = self.alarm_view(&mut db, caller, view).await?;
        db.finish().await?;
        Ok(Saved { value: view, created })
    }

    /// Deletes an alarm with its history. What it made groups do stays in theirs.
    pub async fn delete_alarm(
        &self,
        caller: &Grant,
        name: &Name,
        precondition: &Precondition,
    ) -> Result<()> {
        let mut db = self.store().begin(Transaction::Edit).await?;
        Self::delete_alarm_in(&mut db, caller, name, precondition).await?;
        Ok(db.finish().await?)
    }

    /// Forces a state until the next evaluation. A change to `alarm` fires the actions.
    pub async fn set_alarm_state(
        &self,
        caller: &Grant,
        name: &Name,
        draft: SetStateDraft,
    ) -> Result<AlarmView> {
        caller.may(Permission::Operate)?;
        let mut db = self.store().begin(Transaction::Edit).await?;
        let mut alarm = reachable(caller, name, alarms::lock_named(&mut db, name).await?)?;
        let forced = draft.check(&caller.actor())?;
        let effects = alarm.set_state(forced, installation::now(&mut db).await?);
        alarms::update_statuses(&mut db, &[&alarm]).await?;
        let transition = effects.transition.map(|transition| (alarm.id, transition));
        transitions::record(&mut db, transition.as_slice()).await?;
        let entries = tell(&mut db, &effects.news).await?;
        let view = self.alarm_view(&mut db, caller, alarm).await?;
        db.finish().await?;
        announce(&entries);
        Ok(view)
    }

    pub(in crate::app) async fn write_alarm_in(
        &self,
        db: &mut Session,
        caller: &Grant,
        write: &Write,
        draft: AlarmDraft,
    ) -> Result<Saved<Alarm>> {
        caller.may(Permission::Operate)?;
        // A PUT that loses the race to create its alarm goes round again, and replaces it.
        loop {
            if let Some(name) = write.name() {
                let found = alarms::lock_named(db, name).await?;
                if found.is_some() || matches!(write, Write::Patch(..)) {
                    let alarm = reachable(caller, name, found)?;
                    let view = self.redefine_alarm(db, caller, write, draft, alarm).await?;
                    return Ok(Saved { value: view, created: false });
                }
            }
            write.expect(None)?;
            let checked = draft.clone().check(write.name(), None)?;
            self.admit_alarm(db, caller, &checked.spec, None).await?;
            let status = Status::new(&checked.spec, installation::now(db).await?);
            if let Some(alarm) = alarms::insert(db, &checked.name, &checked.spec, &status).await? {
                watch(db, &alarm).await?;
                return Ok(Saved { value: alarm, created: true });
            }
            if matches!(write, Write::Create) {
                return Err(Error::Conflict(format!(
                    "the alarm {} exists; pick another name, or PUT to replace it",
                    checked.name
                )));
            }
        }
    }

    pub(in crate::app) async fn delete_alarm_in(
        db: &mut Session,
        caller: &Grant,
        name: &Name,
        precondition: &Precondition,
    ) -> Result<()> {
        caller.may(Permission::Operate)?;
        let alarm = reachable(caller, name, alarms::lock_named(db, name).await?)?;
        expect(precondition, Some(alarm.version()))?;
        tell(db, &alarm.ceasing()).await?;
        Ok(alarms::delete(db, alarm.id).await?)
    }

    async fn redefine_alarm(
        &self,
        db: &mut Session,
        caller: &Grant,
        write: &Write,
        draft: AlarmDraft,
        mut alarm: Alarm,
    ) -> Result<Alarm> {
        write.expect(Some(alarm.version()))?;
        let base = matches!(write, Write::Patch(..)).then_some(&alarm.spec);
        let spec = draft.check(write.name(), base)?.spec;
        if spec != alarm.spec {
            self.admit_alarm(db, caller, &spec, Some(&alarm.spec)).await?;
            let rewatch = spec.metric != alarm.spec.metric || spec.period != alarm.spec.period;
            let news = alarm.redefine(spec, installation::now(db).await?);
            alarms::update_spec(db, &alarm).await?;
            tell(db, &news).await?;
            if rewatch {
                watch(db, &alarm).await?;
            }
        }
        Ok(alarm)
    }

    /// Checks what a definition refers to. What is already `stored` may stay, even if it has gone.
    async fn admit_alarm(
        &self,
        db: &mut Session,
        caller: &Grant,
        spec: &AlarmSpec,
        stored: Option<&AlarmSpec>,
    ) -> Result<()> {
        if !spec.within(caller) {
            return Err(Forbidden::Alarm.into());
        }
        let mut faults = Faults::default();
        if stored.is_none_or(|stored| stored.metric != spec.metric) {
            spec.metric.within(caller)?;
            faults.keep("", spec.metric.check_source(self.sources()));
        }
        let ledgers = read_groups(db, spec.groups()).await?;
        faults.keep("", spec.check_actions(stored, |group| ledgers.get(group)));
        Ok(faults.finish(Some(()))?)
    }
}

async fn watch(db: &mut Session, Alarm { id, spec, .. }: &Alarm) -> Result<()> {
    Ok(sampled_queries::set(db, Watcher::Alarm(*id), Some((&spec.metric, spec.period))).await?)
}

/// Brings one alarm's news to its groups, and gives the history that came of it.
async fn tell(db: &mut Session, news: &[News]) -> Result<Vec<Entry>> {
    if news.is_empty() {
        return Ok(Vec::new());
    }
    let names: Vec<_> = news.iter().map(|news| news.action.group.clone()).collect();
    let ids: Vec<_> = groups::ids(db, &names).await?.into_iter().map(|(_, id)| id).collect();
    let locked = groups::lock(db, &ids, IfLocked::Wait).await?;
    let mut ledgers = ledgers::open(db, locked).await?;
    for ledger in ledgers.values_mut() {
        let own = news.iter().filter(|news| news.action.group == ledger.group().name);
        ledger.evaluate(&own.cloned().collect::<Vec<_>>(), &[]);
    }
    ledgers::save(db, ledgers.values_mut().collect()).await?;
    Ok(ledgers.values().flat_map(|ledger| ledger.entries().iter().cloned()).collect())
}
