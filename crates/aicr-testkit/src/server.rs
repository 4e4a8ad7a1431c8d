//! An HTTP server on a thread of its own, so that tests may block.

use std::net::{SocketAddr, TcpListener};

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::serve::ListenerExt;
use tokio::sync::oneshot;

const MAX_BODY_BYTES: usize = 32 * 1024 * 1024;

/// Serves until it is dropped.
pub struct Server {
    pub address: SocketAddr,
    _stop: oneshot::Sender<()>,
}

impl Server {
    pub fn start(router: Router) -> Self {
        Self::on(TcpListener::bind("127.0.0.1:0").unwrap(), router)
    }

    /// For a router that must know its own address.
    pub fn on(listener: TcpListener, router: Router) -> Self {
        let address = listener.local_addr().unwrap();
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(|| {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap();
            runtime.block_on(serve(listener, router, stopped));
        });
        Self {
            address,
            _stop: stop,
        }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

async fn serve(listener: TcpListener, router: Router, stopped: oneshot::Receiver<()>) {
    listener.set_nonblocking(true).unwrap();
    let listener = tokio::net::TcpListener::from_std(listener).unwrap();
    // Small replies would otherwise wait for an acknowledgement, which distorts the benchmarks.
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    let router = router.layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
    tokio::select! {
        result = axum::serve(listener, router) => result.unwrap(),
        _ = stopped => {}
    }
}
