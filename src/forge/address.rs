//! Reads a project's host and path from the URL of a git remote.

use crate::board::pattern::pattern;

#[derive(Debug, PartialEq)]
pub struct Address {
    pub host: String,
    /// Only that of a web URL. An ssh port says nothing of the API.
    pub port: Option<u16>,
    /// Such as `group/project`, with no `.git`.
    pub path: String,
}

impl Address {
    /// `None` for a local path. Any user name or password in the URL is left out.
    pub fn of(url: &str) -> Option<Address> {
        let full = pattern!(
            r"(?i)^(?<scheme>https?|ssh|git|git\+ssh)://(?:[^/]*@)?(?<host>\w[\w.-]*)(?::(?<port>\d+))?/(?<path>.+)$"
        );
        let like_scp = pattern!(r"^(?:[^/@]+@)?(?<host>\w[\w.-]*):/?(?<path>[^/].*)$");
        let parts = full.captures(url.trim()).or_else(|| like_scp.captures(url.trim()))?;
        let is_web = parts.name("scheme").is_some_and(|it| it.as_str().starts_with(['h', 'H']));
        let path = parts["path"].trim_end_matches('/').trim_end_matches(".git");
        let host = match parts["host"].to_lowercase().as_str() {
            // These take ssh on port 443.
            "ssh.github.com" => "github.com".into(),
            "altssh.gitlab.com" => "gitlab.com".into(),
            host => host.into(),
        };
        pattern!(r"^[\w.+-]+(/[\w.+-]+)+$").is_match(path).then(|| Address {
            host,
            port: parts.name("port").filter(|_| is_web).and_then(|it| it.as_str().parse().ok()),
            path: path.into(),
        })
    }

    /// The host, with the port if there is one.
    pub fn authority(&self) -> String {
        self.port.map_or(self.host.clone(), |port| format!("{}:{port}", self.host))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_a_url_gives_the_host_and_the_project_and_no_secret() {
        let read = |url| Address::of(url).map(|it| format!("{} {}", it.authority(), it.path));
        for (url, expected) in [
            ("https://me:secret@GitHub.com/team/shop.git/", "github.com team/shop"),
            ("git@github.com:team/shop.git", "github.com team/shop"),
            ("ssh://git@ssh.github.com:443/team/shop", "github.com team/shop"),
            ("http://127.0.0.1:3000/git/team/shop.js", "127.0.0.1:3000 git/team/shop.js"),
            ("ssh://git@gitlab.example.org:2222/a/b/c.git", "gitlab.example.org a/b/c"),
        ] {
            assert_eq!(read(url).unwrap(), expected);
        }
        for url in ["../shop.git", "/srv/team/shop", "file:///srv/team/shop", "https://a.org/b?c/d"]
        {
            assert_eq!(read(url), None, "{url}");
        }
    }
}
