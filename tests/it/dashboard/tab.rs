//! The least that makes a browser: a cookie, and the hidden field of the last form.

use reqwest::{Client, Method, RequestBuilder, header::HeaderMap, redirect::Policy};

use crate::support::Api;

#[derive(Clone)]
pub struct Tab {
    pub url: String,
    pub cookie: String,
    pub proof: String,
    client: Client,
}

pub struct Page {
    pub status: u16,
    pub headers: HeaderMap,
    pub html: String,
}

impl Tab {
    /// At the sign-in page.
    pub async fn open(api: &Api) -> Self {
        let client = Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none());
        let (cookie, proof, client) = (String::new(), String::new(), client.build().unwrap());
        let mut tab = Self { url: api.url.clone(), cookie, proof, client };
        tab.get("/sign-in").await;
        tab
    }

    pub async fn signed_in(api: &Api) -> Self {
        let mut tab = Self::open(api).await;
        assert_eq!(tab.post("/sign-in", &[("token", api.token())]).await.location(), "/");
        assert_eq!(tab.get("/").await.status, 200);
        tab
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url)).header("cookie", &self.cookie)
    }

    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let mut body = url::form_urlencoded::Serializer::new(String::new());
        body.append_pair("csrf", &self.proof).extend_pairs(fields);
        self.request(Method::POST, path).body(body.finish())
    }

    pub async fn get(&mut self, path: &str) -> Page {
        self.send(self.request(Method::GET, path)).await
    }

    pub async fn post(&mut self, path: &str, fields: &[(&str, &str)]) -> Page {
        self.send(self.form(path, fields)).await
    }

    pub async fn send(&mut self, request: RequestBuilder) -> Page {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let page = Page { status, headers, html: response.text().await.unwrap() };
        if page.headers.contains_key("set-cookie") {
            page.header("set-cookie").split(';').next().unwrap().clone_into(&mut self.cookie);
        }
        if let Some(proof) = page.between(r#"name="csrf" value=""#, "\"").pop() {
            self.proof = proof;
        }
        page
    }
}

impl Page {
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    #[track_caller]
    pub fn location(&self) -> &str {
        assert_eq!(self.status, 303, "{}", self.text());
        self.header("location")
    }

    pub fn between(&self, start: &str, end: &str) -> Vec<String> {
        let rests = self.html.split(start).skip(1);
        rests.map(|rest| unescape(rest.split_once(end).unwrap().0)).collect()
    }

    /// The groups that a list shows, in order.
    pub fn groups(&self) -> Vec<String> {
        self.between(r#"<a class="name" href="/groups/"#, "\"")
    }

    /// What a reader sees, with single spaces.
    pub fn text(&self) -> String {
        let runs = self.html.split('<').filter_map(|part| Some(part.split_once('>')?.1));
        unescape(&runs.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "))
    }

    #[track_caller]
    pub fn shows(&self, words: &str) -> &Self {
        assert!(self.text().contains(words), "{words:?} is not in: {}", self.text());
        self
    }

    #[track_caller]
    pub fn lacks(&self, words: &str) -> &Self {
        assert!(!self.html.contains(words), "{words:?} is in: {}", self.html);
        self
    }
}

fn unescape(html: &str) -> String {
    html.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}
