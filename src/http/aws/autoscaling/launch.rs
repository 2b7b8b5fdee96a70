//! Launch configurations. They are only descriptions: what a member runs is up to its driver.

use serde_json::json;

use super::done;
use crate::{
    app::Changeset,
    domain::{annex::Annex, name::Name},
    http::aws::{
        Call, Code, Doc, Error, Params, Result, doc::structure, names::AwsName, notes::LaunchNotes,
        paging::Pager, params::Read,
    },
};

pub const NAME: &str = "LaunchConfigurationName";

const SETTINGS: [&str; 17] = [
    "AssociatePublicIpAddress",
    "BlockDeviceMappings",
    "ClassicLinkVPCId",
    "ClassicLinkVPCSecurityGroups",
    "EbsOptimized",
    "IamInstanceProfile",
    "ImageId",
    "InstanceMonitoring",
    "InstanceType",
    "KernelId",
    "KeyName",
    "MetadataOptions",
    "PlacementTenancy",
    "RamdiskId",
    "SecurityGroups",
    "SpotPrice",
    "UserData",
];

pub(super) async fn create(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let AwsName { text, native } = AwsName::need(&mut params, NAME)?;
    let mut notes = LaunchNotes { name: text, ..LaunchNotes::default() };
    params.keep(&SETTINGS, &mut notes.settings);
    params.finish()?;

    let mut changeset = call.changeset().await?;
    if changeset.lone_annex(&native).await?.is_some() {
        let message = format!("the launch configuration {} already exists", notes.name);
        return Err(Code::AlreadyExists.because(message));
    }
    changeset.put_lone_annex(&native, &notes).await?;
    changeset.commit().await?;
    Ok(done())
}

pub(super) async fn delete(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let AwsName { text, native } = AwsName::need(&mut params, NAME)?;
    params.finish()?;

    let mut changeset = call.changeset().await?;
    if changeset.lone_annex(&native).await?.is_none() {
        return Err(Error::not_found("Launch configuration name", &text));
    }
    if let Some(group) = changeset.group_annexed_with(&json!({"settings": {NAME: text}})).await? {
        return Err(Code::InUse.because(format!("the group {group} still uses {text}")));
    }
    changeset.delete_lone_annex(&native).await?;
    changeset.commit().await?;
    Ok(done())
}

pub(super) async fn describe(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let only = AwsName::only(&mut params, "LaunchConfigurationNames")?;
    let pager = Pager::read(&mut params, "MaxRecords")?;
    params.finish()?;
    let fetch = |page| call.app.lone_annexes(&call.caller, only.as_deref(), page);
    let listing = pager.in_chunks(fetch, |(name, annex): (Name, Annex)| {
        let notes: LaunchNotes = annex.read();
        let path = [("launchConfigurationName", &name)];
        let doc = structure! {
            "LaunchConfigurationName": &notes.name,
            "LaunchConfigurationARN": call.scaling_arn("launchConfiguration", &path),
            "CreatedTime": annex.created_at,
            "SecurityGroups": Doc::List(Vec::new()),
            "BlockDeviceMappings": Doc::List(Vec::new()),
        };
        Some((name, doc.and(&notes.settings)))
    });
    Ok(listing.await?.answer("LaunchConfigurations"))
}

/// The one that a group's parameters refer to.
pub(super) fn named_in(params: &Params) -> Read<Option<AwsName>> {
    let copy = params.peek(NAME).map(|name| (NAME.to_owned(), name.clone()));
    AwsName::get(&mut Params(copy.into_iter().collect()), NAME)
}

pub(super) async fn expect(changeset: &mut Changeset<'_>, name: Option<AwsName>) -> Result<()> {
    match name {
        Some(name) if changeset.lone_annex(&name.native).await?.is_none() => {
            Err(Error::invalid(NAME, "names no launch configuration: create it first"))
        }
        _ => Ok(()),
    }
}
