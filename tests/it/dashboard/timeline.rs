use std::ops::Range;

use chrono::TimeDelta;
use serde_json::json;
use tidegate::domain::{
    Time,
    group::{Group, GroupDraft, GroupStatus, ScalingState},
    input::field::Field,
    value::{id::GroupId, seconds::Seconds, size::Size},
    views::timeline::{SizeChange, Timeline},
};

use super::{sized, tab::Tab, with_driver};
use crate::support::{TestApp, eventually_eq};

fn at(second: i64) -> Time {
    Time::UNIX_EPOCH + TimeDelta::days(1) + TimeDelta::seconds(second)
}

fn changes(changes: &[(i64, u32, u32)]) -> Vec<SizeChange> {
    let size = |count| Some(Size::saturating(count));
    changes
        .iter()
        .map(|&(second, from, to)| SizeChange { at: at(second), from: size(from), to: size(to) })
        .collect()
}

fn seconds(spans: &[Range<Time>]) -> Vec<(i64, i64)> {
    let second = |time: Time| (time - at(0)).num_seconds();
    spans.iter().map(|span| (second(span.start), second(span.end))).collect()
}

#[test]
fn cooldowns_are_shaded_by_the_rules_that_decide() {
    let (min_size, max_size) = (Field::Given(Size::ZERO), Field::Given(Size::MAX));
    let draft = GroupDraft { min_size, max_size, ..GroupDraft::default() };
    let checked = draft.create(Some(&"web".parse().unwrap())).unwrap();
    let (state, status) = (ScalingState::default(), GroupStatus::default());
    let mut group = Group {
        id: GroupId(1),
        name: checked.name,
        revision: 1,
        spec: checked.spec,
        state,
        status,
    };
    group.spec.cooldowns.shared = Seconds::new(100);
    group.spec.cooldowns.scale_out = Some(Seconds::new(30));
    let desired = changes(&[(-10, 1, 2), (200, 2, 5), (500, 5, 0)]);
    let draw = |group: &Group, ready: &[SizeChange]| {
        Timeline::new(group, &desired, ready, Seconds::new(550), at(550))
    };

    let timeline = draw(&group, &[]);
    assert_eq!(seconds(&timeline.scale_out_held), [(0, 20), (200, 230)]);
    assert_eq!(seconds(&timeline.scale_in_held), [(0, 90), (200, 300), (500, 550)]);
    let levels = timeline.desired.iter().map(|level| (level.during.start, level.size.get()));
    assert_eq!(levels.collect::<Vec<_>>(), [(at(0), 2), (at(200), 5), (at(500), 0)]);

    group.spec.provisioning.driver = Some("fleet".parse().unwrap());
    let timeline = draw(&group, &changes(&[(5, 1, 2), (220, 2, 4), (260, 4, 5)]));
    assert_eq!(seconds(&timeline.scale_out_held), [(0, 35), (200, 290)]);
}

#[tokio::test]
async fn the_ready_count_is_noted_when_it_changes_and_pruned_with_the_history() {
    let app = with_driver(r#"echo '{"members": [{"name": "web-0", "state": "ready"}]}'"#).await;
    app.group("web", json!({"min_size": 1, "max_size": 5, "driver": "fleet"})).await;
    app.wait_for("/v1/groups/web", |group| group["ready_capacity"] == 1).await;
    app.patch("/v1/groups/web", json!({"cooldown": 5})).await.ok();
    assert_eq!(app.db.count("SELECT count(*) FROM ready_changes WHERE to_size = 1").await, 1);
    let page = Tab::signed_in(&app).await.get("/groups/web").await;
    assert!(page.between(r#"class="line ready" d=""#, "\"")[0].ends_with("H1.0000"));

    app.db.execute("UPDATE ready_changes SET at = at - interval '31 days'").await;
    app.db.execute("UPDATE sign_ins SET expires_at = now()").await;
    let _pruning_as_it_starts = app.replica().await;
    let left = "SELECT (SELECT count(*) FROM ready_changes) + (SELECT count(*) FROM sign_ins)";
    eventually_eq(0, async || app.db.count(left).await).await;
}

#[tokio::test]
async fn a_long_history_is_cut_short_and_says_so() {
    let app = TestApp::start().await;
    app.group("web", sized(1)).await;
    let mut tab = Tab::signed_in(&app).await;
    tab.get("/groups/web").await.lacks("Only the newest");
    let changes = "INSERT INTO activities (at, last_at, count, group_id, changes, from_size, to_size,
                                           group_name, outcome, reason, message, actor)
        SELECT at, at, 1, id, n, 1 + n % 2, 2 - n % 2, name, 'applied', 'adjusted', '', ''
        FROM groups, generate_series(1, 3000) AS n, LATERAL (SELECT now() - n * interval '1s' AS at) AS t";
    app.db.execute(changes).await;
    let page = tab.get("/groups/web").await;
    page.shows("Only the newest 1000 changes are drawn");
    assert_eq!(page.between(r#"class="line desired" d=""#, "\"")[0].matches('H').count(), 1000);
}
