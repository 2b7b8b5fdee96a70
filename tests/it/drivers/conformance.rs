//! What the reconciler relies on, whatever is behind a driver.

use futures_util::future::try_join_all;
use tidegate::{
    domain::reconcile::driver::{ObservedCount, ObservedState},
    drivers::{CountDriver, MemberDriver},
};

use super::harness::Group;
use crate::support::eventually_eq;

/// Takes `group`, which has no members yet, through a life and back to none.
pub async fn members(driver: &dyn MemberDriver, group: &Group) {
    let names = async |of: &Group| {
        let members = driver.list(&of.call()).await.unwrap();
        let mut names: Vec<_> = members.into_iter().map(|member| member.name).collect();
        names.sort();
        names
    };
    let numbered = |numbers: &[u32]| numbers.iter().map(|n| group.member(*n)).collect::<Vec<_>>();
    assert_eq!(names(group).await, numbered(&[]));

    // One name is the start of another, and the calls overlap.
    let all = numbered(&[0, 1, 10]);
    let creates = all.iter().map(async |member| driver.create(&group.call(), member).await);
    try_join_all(creates).await.unwrap();
    assert_eq!(names(group).await, all, "a member is listed as soon as it is created");

    let mut addresses = Vec::new();
    eventually_eq(vec![ObservedState::Ready; 3], async || {
        let members = driver.list(&group.call()).await.unwrap();
        addresses = members.iter().filter_map(|member| member.address.clone()).collect();
        members.iter().map(|member| member.state).collect()
    })
    .await;
    addresses.sort();
    addresses.dedup();
    assert_eq!(addresses.len(), 3, "each ready member has an address of its own");

    driver.create(&group.call(), &group.member(1)).await.unwrap();
    assert_eq!(names(group).await, all, "creating twice makes one");

    let (mut successor, mut foreigner) = (group.clone(), group.clone());
    successor.id += 1;
    foreigner.installation = "ffffffff-ffff-4fff-8fff-ffffffffffff".into();
    for namesake in [successor, foreigner] {
        assert_eq!(names(&namesake).await, numbered(&[]), "a namesake sees nothing");
        driver.delete(&namesake.call(), &group.member(0)).await.unwrap();
        assert_eq!(names(group).await, all, "a namesake deletes nothing");
    }

    let late = group.call();
    for _ in 0..2 {
        driver.delete(&group.call(), &group.member(1)).await.unwrap();
        assert_eq!(names(group).await, numbered(&[0, 10]));
    }
    driver.create(&group.call(), &group.member(1)).await.unwrap();
    // A backend may refuse the call or drop it.
    let _ = driver.delete(&late, &group.member(1)).await;
    assert_eq!(names(group).await, all, "a late delete spares a newer member of the same name");

    let deletes = all.iter().map(async |member| driver.delete(&group.call(), member).await);
    try_join_all(deletes).await.unwrap();
    assert_eq!(names(group).await, numbered(&[]));
}

/// Scales the service of `group`, which now asks for `initial` members, up, to zero and back.
///
/// `settle` plays any part of the backend that is missing, and says how many will become ready.
pub async fn count(
    driver: &dyn CountDriver,
    group: &Group,
    initial: u32,
    settle: impl AsyncFn(u32) -> u32,
) {
    let get = async || driver.get(&group.call()).await.unwrap();
    assert_eq!(get().await.count, initial, "a running service shows its present size");

    for count in [initial + 2, initial + 2, 0, 1] {
        driver.set(&group.call(), count).await.unwrap();
        assert_eq!(get().await.count, count, "a count shows as soon as it is set");
        let ready = settle(count).await;
        eventually_eq(ObservedCount { count, ready, hold: None }, &get).await;
    }
}
