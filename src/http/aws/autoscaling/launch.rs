//! Launch configurations.

use crate::{
    domain::{
        aws::{
            launch::{Create, Delete, NAME},
            metadata::AwsMetadata,
            name::AwsName,
            notes::LaunchNotes,
        },
        value::name::Name,
    },
    http::aws::{Call, Doc, Params, Result, doc::structure, paging::Pager},
};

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
    let (name, mut settings) = (AwsName::need(&mut params, NAME)?, params.settings(&SETTINGS));
    params.finish()?;
    settings.retain(|_, value| !value.is_null());
    call.run(&Create { name, settings }).await
}

pub(super) async fn delete(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let name = AwsName::need(&mut params, NAME)?;
    params.finish()?;
    call.run(&Delete(name)).await
}

pub(super) async fn describe(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let only = AwsName::only(&mut params, "LaunchConfigurationNames")?;
    let pager = Pager::read(&mut params, "MaxRecords")?;
    params.finish()?;
    let fetch = |page| call.app.launch_configurations(&call.caller, only.as_deref(), page);
    let listing = pager.in_chunks(fetch, |(name, metadata): (Name, AwsMetadata)| {
        let notes: LaunchNotes = metadata.read();
        let path = [("launchConfigurationName", &name)];
        let doc = structure! {
            "LaunchConfigurationName": &notes.name,
            "LaunchConfigurationARN": call.scaling_arn("launchConfiguration", &path),
            "CreatedTime": metadata.created_at,
            "SecurityGroups": Doc::List(Vec::new()),
            "BlockDeviceMappings": Doc::List(Vec::new()),
        };
        Some((name, doc.and(&notes.settings)))
    });
    Ok(listing.await?.answer("LaunchConfigurations"))
}
