//! What is written comes back the same, and nothing that is written causes a panic.

use proptest::{
    collection::{btree_map, vec},
    prelude::*,
    sample::select,
    strategy::ValueTree,
    test_runner::TestRunner,
};
use serde_json::{Value, json};
use tidegate::{
    domain::{
        alerting::webhook::WebhookDraft,
        auth::token::TokenDraft,
        group::GroupDraft,
        input::fault::Faults,
        scaling::{
            activity::ActivityQueryDraft,
            request::{AdjustDraft, ExecuteDraft},
        },
        value::seconds::Seconds,
    },
    wire::{self, Shape},
};

use super::{
    model::{self, actor, at, name},
    strategies::any_policy,
};
use crate::support::{TestApp, assert_has, seeded};

const FIELDS: &str = "name min_size max_size desired_capacity cooldown paused labels type steps \
    adjustment_type scaling_adjustment min_adjustment_magnitude bounds lower_bound upper_bound \
    threshold comparison role groups expires_at value dry_run format limit after since";
const WORDS: &str = "ExactCapacity percent_change_in_capacity relative step <= NaN -inf 1e999 -5m \
    \0 9999-12-31T23:59:60Z 0000-01-01T00:00:00+23:59 9223372036854775807_1 é";

fn word(words: &str) -> impl Strategy<Value = String> + use<> {
    select(words.split(' ').map(str::to_owned).collect::<Vec<_>>())
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        prop_oneof![-2..9_i64, any::<i64>(), Just(i64::MIN)].prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        word(WORDS).prop_map(Value::from),
        "\\PC{0,8}".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 24, 6, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            btree_map(word(FIELDS), inner, 0..6).prop_map(Value::from_iter),
        ]
    })
}

/// A refusal always says what is wrong.
fn read<S: Shape, T>(json: &Value, check: impl FnOnce(S) -> Result<T, Faults>) {
    assert!(wire::read(json).and_then(check).err().is_none_or(|faults| !faults.is_empty()));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_policy_reads_back_as_written(written in any_policy()) {
        let policy = model::policy(1, "p", &written).unwrap();
        let shown = json!(wire::Policy::from(model::view(policy.clone())));
        assert_has(&shown, written);
        prop_assert_eq!(model::policy(1, "p", &shown), Ok(policy));
    }

    #[test]
    fn any_json_is_read_or_refused_with_a_reason(json in any_json()) {
        read(&json, |draft: GroupDraft| draft.create(None));
        read(&json, |draft: AdjustDraft| draft.check(actor()));
        read(&json, |draft: ExecuteDraft| draft.check(name("p"), actor()));
        read(&json, |draft: TokenDraft| draft.check(at(0.0)));
        read(&json, WebhookDraft::check);
        read(&json, ActivityQueryDraft::check);
    }

    #[test]
    fn a_policy_with_any_one_field_spoilt_is_read_or_refused_with_a_reason(
        mut written in any_policy(), field in word(FIELDS), value in any_json(), in_step: bool,
    ) {
        let place = if in_step && written["type"] == "step" { "/steps/0" } else { "" };
        written.pointer_mut(place).unwrap()[field] = value;
        let read = model::policy(1, "p", &written).map(model::view);
        prop_assert!(read.err().is_none_or(|faults| !faults.is_empty()));
    }

    #[test]
    fn any_text_is_a_duration_within_bounds_or_refused(
        text in "(-?[0-9]{1,20}(\\.[0-9]{0,12})? ?(ns|ms|s|m|h|d|w|M|y|µs)?){1,3}|\\PC{0,12}",
    ) {
        prop_assert!(text.parse::<Seconds>().ok().is_none_or(|length| length <= Seconds::MAX));
    }

    #[test]
    fn durations_add_up_and_read_back(hours in 0..719_u32, minutes in 0..60_u32, seconds in 0..60_u32) {
        let length: Seconds = format!("{hours}h{minutes}m{seconds}s").parse().unwrap();
        prop_assert_eq!(length.get(), hours * 3600 + minutes * 60 + seconds);
        prop_assert_eq!(length.to_string().parse(), Ok(length));
    }
}

#[tokio::test]
async fn any_policy_reads_back_as_written_through_postgres() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 9})).await;
    let (policies, mut runner) = (any_policy(), TestRunner::new(seeded(0)));
    for _ in 0..80 {
        let written = policies.new_tree(&mut runner).unwrap().current();
        app.put("/v1/groups/web/policies/p", written.clone()).await.ok();
        assert_has(&app.get("/v1/groups/web/policies/p").await.ok(), written);
    }
}
