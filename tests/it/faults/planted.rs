//! The checker finds each thing that it looks for.

use chrono::TimeDelta;
use tidegate::{domain::scaling::decision::Outcome, wire::Activity};

use super::{
    Rig,
    checker::{Breach, Findings, LONGEST_WAIT, check},
    evidence::{Call, Story},
    proxy::Meddling,
    traffic::Traffic,
};

#[tokio::test]
async fn it_catches_a_database_that_only_pretends_to_commit() {
    let rig = Rig::start(1).await;
    let evidence = Traffic::during(rig.apis(), 1, async |_| {
        for _ in 0..20 {
            rig.replicas[0].1.meddle(Meddling::Lie).await;
        }
    })
    .await;
    rig.postgres.stop().await;

    assert!(check(&evidence).contains_key(&Breach::Lost));
}

/// Where in the history the changes are that alarms made.
fn changes(story: &Story) -> Vec<usize> {
    let by_alarm =
        |it: &Activity| it.decision.outcome == Outcome::Applied && it.decision.policy.is_some();
    (0..story.history.len()).filter(|&place| by_alarm(&story.history[place])).collect()
}

#[tokio::test]
async fn it_catches_each_breach_planted_in_a_clean_run() {
    type Plant = fn(&mut Story, usize);
    let plants: [(Breach, Plant); 11] = [
        (Breach::Lost, |story, place| drop(story.history.remove(place))),
        (Breach::Lost, |story, _| story.history.iter_mut().for_each(|row| row.count = 0)),
        (Breach::Lost, |story, _| story.sightings[0].0 += 100),
        (Breach::Twice, |story, place| story.history.push(story.history[place].clone())),
        (Breach::Unasked, |story, _| story.alarms.clear()),
        (Breach::BrokenChain, |story, place| {
            let decision = &mut story.history[place].decision;
            decision.from = decision.to;
        }),
        (Breach::InCooldown, |story, _| {
            story.edits.iter_mut().for_each(|it| it.rules.cooldown = 9999);
        }),
        (Breach::InCooldown, |story, _| {
            story.policy_cooldowns.values_mut().for_each(|it| *it = 9999);
        }),
        (Breach::OutOfLimits, |story, place| {
            story.history[place].decision.to = 99_i64.try_into().ok();
        }),
        (Breach::WrongEnd, |story, _| (story.deletion, story.end) = (None, None)),
        (Breach::WrongEnd, |story, place| {
            let sent = story.history[place].last_at - TimeDelta::seconds(1);
            (story.deletion, story.end) = (Some(Call { sent, answered: Some(sent) }), None);
        }),
    ];
    let rig = Rig::start(1).await;
    let mut clean =
        Traffic::during(rig.apis(), 2, async |traffic| traffic.progress(500).await).await;
    rig.postgres.stop().await;
    assert_eq!(check(&clean), Findings::new());

    let (busiest, story) = clean.groups.iter().max_by_key(|(_, it)| changes(it).len()).unwrap();
    for (n, (breach, plant)) in plants.into_iter().enumerate() {
        let mut evidence = clean.clone();
        plant(evidence.groups.get_mut(busiest).unwrap(), changes(story)[0]);
        assert!(check(&evidence).contains_key(&breach), "plant {n} was not seen as {breach:?}");
    }
    clean.waits.push(2 * LONGEST_WAIT);
    assert!(check(&clean).contains_key(&Breach::Blocked));
}
