//! An HTTP server on a thread of its own, so that tests may block.

use std::net::{SocketAddr, TcpListener};

use tokio::sync::oneshot;

/// Serves until it is dropped.
pub struct Server {
    pub address: SocketAddr,
    _stop: oneshot::Sender<()>,
}

impl Server {
    pub fn start(router: axum::Router) -> Self {
        Self::on(TcpListener::bind("127.0.0.1:0").unwrap(), router)
    }

    pub fn on(listener: TcpListener, router: axum::Router) -> Self {
        let (address, (stop, stopped)) = (listener.local_addr().unwrap(), oneshot::channel());
        listener.set_nonblocking(true).unwrap();
        let serve = async move {
            let listener = axum::serve::ListenerExt::tap_io(
                tokio::net::TcpListener::from_std(listener).unwrap(),
                |stream| stream.set_nodelay(true).unwrap_or_default(),
            );
            let router = router.layer(axum::extract::DefaultBodyLimit::max(32 << 20));
            tokio::select! {
                result = axum::serve(listener, router) => result.unwrap(),
                _ = stopped => {}
            }
        };
        std::thread::spawn(|| {
            tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap()
                .block_on(serve)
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
