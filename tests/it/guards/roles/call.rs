//! Making a row's call, as one of the callers.

use reqwest::Method;

use super::{
    row::{Caller, Door, Need, Row},
    world::World,
};
use crate::{
    aws::client::{Call, Encoding},
    dashboard::tab::{Page, Tab},
    support::Reply,
};

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub is_sent_to_sign_in: bool,
    pub text: String,
}

impl From<Reply> for Answer {
    fn from(Reply { status, body, .. }: Reply) -> Self {
        Self { status, is_sent_to_sign_in: false, text: body.to_string() }
    }
}

impl From<Page> for Answer {
    fn from(page: Page) -> Self {
        let is_sent_to_sign_in = page.status == 303 && page.location().starts_with("/sign-in");
        Self { status: page.status, is_sent_to_sign_in, text: page.html }
    }
}

pub async fn call(world: &World, row: &Row, caller: Caller) -> Answer {
    let (method, path) = row.route.split_once(' ').unwrap();
    let method: Method = method.parse().unwrap();
    let path = row.address.clone().unwrap_or_else(|| world.address(path, caller));
    let secret = world.secret(caller);
    if row.need == Need::Signature {
        return aws(world, row, path, caller).await;
    }
    if row.door == Door::Bearer {
        let mut request = world.app.anonymous(method, &path);
        if let Some(secret) = secret.filter(|_| !row.route.contains("{token}")) {
            request = request.bearer_auth(secret);
        }
        if !row.body.is_null() {
            request = request.json(&row.body);
        }
        return Reply::to(request).await.into();
    }

    let mut tab = Tab::open(&world.app).await;
    let signed_in = tab.post("/sign-in", &[("token", secret.unwrap_or_default())]).await;
    if row.door == Door::SignInForm {
        return signed_in.into();
    }
    if method == Method::GET {
        return tab.get(&path).await.into();
    }
    // The proof goes with the new cookie, so that only the role can be what refuses the form.
    tab.get("/sign-in").await;
    let fields = row.body.as_object().into_iter().flatten();
    let fields: Vec<_> = fields.map(|(name, it)| (&**name, it.as_str().unwrap())).collect();
    tab.post(&path, &fields).await.into()
}

async fn aws(world: &World, row: &Row, path: String, caller: Caller) -> Answer {
    let (action, params) = row.body.as_object().unwrap().iter().next().unwrap();
    let call = if path.contains("/operation/") {
        Call::new("monitoring", Encoding::Cbor, action, params)
    } else {
        Call::new("autoscaling", Encoding::Query, action, params)
    };
    let (call, app) = (Call { path, ..call }, &world.app);
    let answer = match (caller, world.secret(caller)) {
        (Caller::AwsKey, _) => app.send(call).await,
        (Caller::Stranger, _) => app.send(Call { secret: "never-issued", ..call }).await,
        (_, None) => app.send_signed(call).await,
        (_, Some(it)) => {
            app.send_signed(call.header("authorization", &format!("Bearer {it}"))).await
        }
    };
    Answer { status: answer.status, is_sent_to_sign_in: false, text: answer.body.to_string() }
}
