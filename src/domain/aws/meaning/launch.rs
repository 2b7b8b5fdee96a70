//! Launch templates, launch configurations and mixed instances policies, as a group's `launch`.
//!
//! Settings have the names of AWS's API, which CloudFormation shares. A number or a flag may be text.

use serde_json::{Map, Value, json};

use crate::domain::{
    input::fault::Faults,
    reconcile::driver::{
        Backend, DriverEntry, Launch, Mode, launch::Container, machine::MachineLaunch,
    },
};

const TEMPLATE: &str = "launch_template";

/// The form of `launch` that a driver takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Ec2,
    /// `ImageId` is the image of a container.
    Container,
    /// A `command` or `http` driver gets AWS's settings as they are.
    AsWritten,
}

impl Form {
    /// `None` for a driver that has no use for a template.
    pub fn of(driver: &DriverEntry) -> Option<Self> {
        match driver.backend {
            Backend::Custom(mode) => (mode == Mode::Members).then_some(Self::AsWritten),
            Backend::Docker => Some(Self::Container),
            Backend::Ec2 => Some(Self::Ec2),
            Backend::Machines(_)
            | Backend::Swarm { .. }
            | Backend::Kubernetes { .. }
            | Backend::Nomad { .. } => None,
        }
    }

    /// Whether a driver of this form can work with `launch`.
    pub fn check(self, launch: &Launch) -> Result<(), Faults> {
        match self {
            Self::Ec2 => MachineLaunch::read(launch).map(drop),
            Self::Container => Container::read(launch).map(drop),
            Self::AsWritten => Ok(()),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Translated {
    pub launch: Launch,
    /// The settings that would change a member, and that the driver cannot be told.
    pub left_out: Vec<String>,
}

impl Translated {
    /// From a template's `LaunchTemplateData`, or the settings of a launch configuration.
    pub fn of_data(form: Form, data: &Map<String, Value>) -> Self {
        let mut it = Self::default();
        for (name, value) in data.iter().filter(|(_, value)| !holds_nothing(value)) {
            match (form, name.as_str()) {
                (Form::AsWritten, _) => it.set(name, value.clone()),
                (Form::Container, "ImageId") => it.set("image", value.clone()),
                (Form::Container, "UserData") => it.left_out.push(name.clone()),
                // The rest describes a machine, and a container has none of its own.
                (Form::Container, _) => {}
                (Form::Ec2, "ImageId") => it.set("image_id", value.clone()),
                (Form::Ec2, "InstanceType") => it.set("instance_type", value.clone()),
                (Form::Ec2, "UserData") => it.set("user_data_base64", value.clone()),
                (Form::Ec2, "InstanceMarketOptions") if *value == json!({"MarketType": "spot"}) => {
                    it.set("market", "spot".into());
                }
                (Form::Ec2, _) if text(value) == "false" => {}
                (Form::Ec2, _) => it.left_out.push(name.clone()),
            }
        }
        it
    }

    /// For an `ec2` driver, from the `LaunchTemplateSpecification` of a template that EC2 keeps.
    pub fn of_reference(specification: &Value) -> Self {
        let part =
            |name, key: &str| Some((key.to_owned(), text(given(specification, name)?).into()));
        let template =
            part("LaunchTemplateId", "id").or_else(|| part("LaunchTemplateName", "name"));
        let template: Map<_, _> = template.into_iter().chain(part("Version", "version")).collect();
        let mut it = Self::default();
        it.set(TEMPLATE, template.into());
        it
    }

    /// Lays a `MixedInstancesPolicy` over the launch that its template gave.
    pub fn mixed(mut self, form: Form, policy: &Value) -> Self {
        let overrides = overrides(policy);
        let mut refused = vec!["LaunchTemplateSpecification", "ImageId"];
        refused.extend((form == Form::Ec2).then_some("InstanceRequirements"));
        refused.retain(|name| overrides.iter().any(|it| given(it, name).is_some()));
        self.left_out.extend(refused.iter().map(|name| format!("Overrides.{name}")));
        match form {
            Form::Container => {}
            Form::AsWritten => self.set("MixedInstancesPolicy", policy.clone()),
            Form::Ec2 => {
                let types = overrides.iter().filter_map(|it| given(it, "InstanceType"));
                let types: Vec<_> = types.cloned().collect();
                if !types.is_empty() {
                    self.set("instance_type", types.into());
                }
                self.distribute(policy.get("InstancesDistribution").unwrap_or(&Value::Null));
            }
        }
        self
    }

    /// A group is all on demand or all spot, and tries its instance types in order.
    fn distribute(&mut self, distribution: &Value) {
        const SHARE: &str = "OnDemandPercentageAboveBaseCapacity";
        let setting = |name| given(distribution, name).map(text);
        let differs = |name, same: &[&str]| setting(name).is_some_and(|it| !same.contains(&&*it));
        let mut unlike = vec![(SHARE, differs(SHARE, &["0", "100"]))];
        let mut check = |name, same: &[&str]| unlike.push((name, differs(name, same)));
        if setting(SHARE).is_some_and(|share| share == "0") {
            self.set("market", "spot".into());
            check("OnDemandBaseCapacity", &["0"]);
            check("SpotMaxPrice", &[]);
            check("SpotAllocationStrategy", &["capacity-optimized-prioritized"]);
        } else {
            check("OnDemandAllocationStrategy", &["prioritized"]);
        }
        let unlike = unlike.into_iter().filter(|(_, differs)| *differs);
        self.left_out.extend(unlike.map(|(name, _)| format!("InstancesDistribution.{name}")));
    }

    fn set(&mut self, key: &str, value: Value) {
        self.launch.insert(key.to_owned(), value);
    }
}

/// Whether a `MixedInstancesPolicy` has some instances count as more than one.
pub fn has_weights(policy: &Value) -> bool {
    let mut weights = overrides(policy).iter().filter_map(|it| given(it, "WeightedCapacity"));
    weights.any(|weight| text(weight) != "1")
}

/// Whether EC2 alone knows which version of a template a launch stands for.
pub fn follows_ec2(launch: &Launch) -> bool {
    let is_numbered = |it: &Value| it.get("version").is_some_and(|it| !text(it).starts_with('$'));
    launch.get(TEMPLATE).is_some_and(|template| !is_numbered(template))
}

fn overrides(policy: &Value) -> &[Value] {
    policy.pointer("/LaunchTemplate/Overrides").and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn given<'a>(structure: &'a Value, name: &str) -> Option<&'a Value> {
    structure.get(name).filter(|value| !holds_nothing(value))
}

fn holds_nothing(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(holds_nothing),
        Value::Object(members) => members.values().all(holds_nothing),
        _ => value.is_null() || value == "",
    }
}

pub(in crate::domain::aws) fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{Form, Translated, follows_ec2};

    fn parts(it: Translated) -> (Value, String) {
        (it.launch.into(), it.left_out.join(" "))
    }

    #[test]
    fn each_form_takes_what_it_can_and_names_the_rest() {
        let data = json!({
            "ImageId": "ami-1", "InstanceType": "m7g.large", "UserData": "aGk=", "KeyName": "ops",
            "InstanceMarketOptions": {"MarketType": "spot"}, "EbsOptimized": false, "KernelId": "",
        });
        let of = |form| parts(Translated::of_data(form, data.as_object().unwrap()));
        let machine = json!({
            "image_id": "ami-1", "instance_type": "m7g.large", "user_data_base64": "aGk=",
            "market": "spot",
        });
        assert_eq!(of(Form::Ec2), (machine, "KeyName".into()));
        assert_eq!(of(Form::Container), (json!({"image": "ami-1"}), "UserData".into()));
        assert_eq!(of(Form::AsWritten).0["KeyName"], "ops");
    }

    #[test]
    fn a_mixed_policy_gives_types_in_order_and_one_market() {
        let template =
            Translated::of_reference(&json!({"LaunchTemplateName": "web", "Version": 3}));
        assert!(!follows_ec2(&template.launch));
        assert!(follows_ec2(
            &Translated::of_reference(&json!({"LaunchTemplateId": "lt-1"})).launch
        ));
        let mixed = |share: u32, base: &str| {
            let policy = json!({
                "LaunchTemplate": {"Overrides": [{"InstanceType": "b"}, {"InstanceType": "a"}]},
                "InstancesDistribution":
                    {"OnDemandPercentageAboveBaseCapacity": share, "OnDemandBaseCapacity": base},
            });
            parts(template.clone().mixed(Form::Ec2, &policy))
        };
        let spot = json!({
            "launch_template": {"name": "web", "version": "3"}, "instance_type": ["b", "a"],
            "market": "spot",
        });
        assert_eq!(mixed(0, "0"), (spot, String::new()));
        assert_eq!(mixed(100, "2").1, "");
        assert_eq!(mixed(0, "2").1, "InstancesDistribution.OnDemandBaseCapacity");
        assert_eq!(mixed(25, "0").1, "InstancesDistribution.OnDemandPercentageAboveBaseCapacity");
    }
}
