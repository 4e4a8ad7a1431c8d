//! Servers whose certificates come from an authority of the user's own.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use aicr_testkit::forge::{FakeScene, Scene};
use aicr_testkit::model::FakeModel;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::{TlsAcceptor, rustls::ServerConfig, rustls::pki_types::PrivateKeyDer};

use crate::conformance::{open, succeeds};
use crate::support::*;

struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    file: PathBuf,
    runtime: Runtime,
}

impl Authority {
    fn new(folder: &Path, name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let file = folder.join(format!("{name}.pem"));
        std::fs::write(&file, issuer.pem()).unwrap();
        Self {
            issuer,
            file,
            runtime: Runtime::new().unwrap(),
        }
    }

    /// Puts TLS in front of `server`, and gives the new address.
    fn protect(&self, server: SocketAddr) -> String {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        let certificate = params.signed_by(&key, &self.issuer).unwrap();
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let config = ServerConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], key);
        let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));

        let listener = self
            .runtime
            .block_on(TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        self.runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let handshake = acceptor.accept(client);
                tokio::spawn(async move {
                    let mut client = handshake.await?;
                    let mut server = TcpStream::connect(server).await?;
                    tokio::io::copy_bidirectional(&mut client, &mut server).await
                });
            }
        });
        url
    }
}

fn review_pull(scene: &FakeScene, forge_url: &str) -> Command {
    let args = format!("review --pr {forge_url}/acme/api/pull/1 --dry-run");
    let mut command = aicr(scene.local(), &args);
    command
        .current_dir(scene.local().home())
        .envs(scene.variables());
    command
}

#[test]
fn one_file_is_trusted_by_the_api_git_and_the_model() {
    let scene = FakeScene::github();
    open(&scene, &[("a.py", "WRONG\n")]);
    let model = FakeModel::flagging("WRONG");
    let authority = Authority::new(&scene.local().home(), "private");
    let mut command = review_pull(&scene, &authority.protect(scene.forge.server.address));
    let model_url = authority.protect(model.server.address);
    for (name, value) in model.variables() {
        command.env(name, value.replace(&model.server.url(), &model_url));
    }

    let stranger = Authority::new(&scene.local().home(), "stranger");
    run(command.env("SSL_CERT_FILE", &stranger.file)).refuses("certificate");
    run(command.env("SSL_CERT_FILE", "missing.pem")).refuses("SSL_CERT_FILE names `missing.pem`");

    let output = succeeds(command.env("SSL_CERT_FILE", &authority.file));
    assert_contains(&output, "would set check aicr_Judged_2 to failure");
}

#[test]
fn an_authority_that_only_git_was_given_still_counts() {
    let scene = FakeScene::github();
    open(&scene, &[("a.py", "BAD\n")]);
    let local = scene.local();
    let of_api = Authority::new(&local.home(), "api");
    let of_git = Authority::new(&local.home(), "git");
    let api_url = of_api.protect(scene.forge.server.address);
    let git_url = of_git.protect(scene.forge.server.address);
    local.git(&format!(
        "config --global url.{git_url}.insteadOf {api_url}"
    ));
    local.git(&format!(
        "config --global http.sslCAInfo {}",
        of_git.file.display()
    ));

    // Our token goes to the forge's own address alone, so getting as far as 401 is the proof.
    let run = run(review_pull(&scene, &api_url).env("SSL_CERT_FILE", &of_api.file));
    run.refuses("could not read Username");
}
