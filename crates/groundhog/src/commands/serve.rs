//! `groundhog serve`.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use clap::Args;
use groundhog_domain::Log;
use groundhog_domain::store::{Error, Replica, get_lock_owner};
use groundhog_http::Listener;
use groundhog_studio::Site;
use groundhog_views::{SchemaFile, Views};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};

use crate::config::{Config, LogFlags, ServingFlags};
use crate::error::CliError;
use crate::output::{self, events, print_message};
use crate::{owner, runtime, shutdown, socket};

/// Every follower reconnects at once after a restart, which the usual 128 would turn into delays.
const TCP_BACKLOG: u32 = 4096;

/// Serve the log on its Unix socket, and on TCP with --listen, until SIGINT or SIGTERM
#[derive(Args, Default)]
#[command(after_help = "Example:\n  groundhog serve --data-dir ./data --listen 127.0.0.1:3000")]
pub(crate) struct Serve {
    #[command(flatten)]
    flags: ServingFlags,
}

impl Serve {
    /// `earlier` are the flags that stood before the command.
    pub(crate) fn run(self, log: &LogFlags, earlier: ServingFlags) -> Result<(), CliError> {
        let mut config = Config::load(log, &self.flags.or(earlier))?;
        // That is how a failover is done.
        config.take_over = true;
        start(&config, None)
    }
}

/// `studio` is given by the command of that name, which prints its link even where that holds no
/// token.
pub(super) fn start(config: &Config, studio: Option<Site>) -> Result<(), CliError> {
    if let Some(address) = config.listen
        && !config.tokens.access().allows_address(address)
    {
        return Err(CliError::input(format!("{address} is not loopback, so it needs a token"))
            .hint("set [server].token or GROUNDHOG_SERVER__TOKEN, or listen on 127.0.0.1"));
    }
    if config.read_only && !config.location.is_in_bucket() {
        return Err(CliError::input("--read-only follows a log in a bucket, so it needs --store")
            .hint(
                "a token with only the `read` scope gives others a read-only view of a local log",
            ));
    }
    config.check_is_not_beside_the_log()?;
    owner::check(&config.location.log_dir())?;
    socket::check_length(&config.socket)?;
    let schema = config.schema()?;
    raise_open_file_limit();
    runtime::new()?.block_on(serve(config, schema, studio))
}

async fn serve(
    config: &Config,
    schema: Option<SchemaFile>,
    studio: Option<Site>,
) -> Result<(), CliError> {
    let stop = runtime::stop_signal()?;
    if config.location.is_in_bucket() {
        prepare_to_listen(config).await?;
    }
    // The lock comes first, so that only the log's one writer ever touches its socket.
    let log = open(config)?;
    let path = &config.socket;
    let (unix, socket_file) = socket::listen(path, config.socket_mode).await?;
    let mut listeners = vec![Listener::Unix(unix)];
    let mut settings = config.http_settings();
    let mut addresses = format!("\n  on unix:{}", path.display());
    if let Some(address) = config.listen {
        let (tcp, bound) = listen_tcp(address)?;
        listeners.push(Listener::Tcp(tcp));
        addresses += &format!("\n  on http://{bound}");
        let url = format!("http://{}/", get_reachable_address(bound));
        if !settings.access.has_tokens() {
            let token = random_token()?;
            output::print_text(&format!("{url}?token={token}\n"))?;
            settings.access.link_token = Some(token.into());
        } else if studio.is_some() {
            output::print_text(&format!("{url}\n"))?;
        }
        (settings.studio, settings.studio_url) = (studio.unwrap_or_default(), Some(url));
    }
    log.advertise(path)?;

    let role = if config.read_only { " as a read-only replica" } else { "" };
    let size = || events(log.reader().snapshot().head().count);
    print_message(format_args!("serving {} ({}){role}{addresses}", config.location, size()));
    let views = Views::open(log.clone(), config.location.views_dir(), schema);
    groundhog_http::serve(views.clone(), settings, listeners, stop).await;
    shutdown::close(&views)?;
    drop(socket_file);
    print_message(format_args!("stopped ({})", size()));
    Ok(())
}

/// A takeover stops the last writer for good, so a server that cannot listen must fail before it.
async fn prepare_to_listen(config: &Config) -> Result<(), CliError> {
    config.location.make_socket_dir()?;
    // The lock has a better message for a log that is served here already.
    if get_lock_owner(config.location.log_dir())?.is_none() {
        socket::check_is_free(&config.socket).await?;
        config.listen.map(listen_tcp).transpose()?;
    }
    Ok(())
}

/// A configuration file says that there is a log, so an unmounted disk cannot come up as an empty
/// one.
fn open(config: &Config) -> Result<Log, CliError> {
    let dir = config.location.log_dir();
    if config.read_only {
        return match Replica::open(dir, config.options()) {
            Err(error @ Error::Locked { .. }) => {
                Err(CliError::from(error).hint("give the replica a --data-dir of its own"))
            }
            replica => Ok(Log::following(replica?)),
        };
    }
    if config.from_file {
        return Ok(Log::open(dir, config.options())?);
    }
    let log = Log::open_or_create(dir, config.options())?;
    if log.recovery().is_some_and(|recovery| recovery.created) {
        print_message(format_args!("created an empty log in {}", config.location));
    }
    Ok(log)
}

/// Returns the listener and its address, which differs from `address` for port 0.
fn listen_tcp(address: SocketAddr) -> Result<(TcpListener, SocketAddr), CliError> {
    let listen = || -> io::Result<_> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let bound = socket.local_addr()?;
        Ok((socket.listen(TCP_BACKLOG)?, bound))
    };
    listen().map_err(|e| CliError::operational(format!("cannot listen on {address}: {e}")))
}

/// A browser cannot open the address that stands for all of them.
fn get_reachable_address(bound: SocketAddr) -> SocketAddr {
    match bound {
        _ if !bound.ip().is_unspecified() => bound,
        SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST, bound.port()).into(),
        SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST, bound.port()).into(),
    }
}

/// `/api` serves pages of any origin, so on TCP it needs a token even where none is configured.
fn random_token() -> Result<String, CliError> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| CliError::operational(format!("cannot make a token: {error}")))?;
    Ok(const_hex::encode(bytes))
}

/// The usual soft limit of 1,024 files is below the server's own limit on connections.
fn raise_open_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }) {
        print_message(format_args!("warning: cannot raise the limit on open files: {error}"));
    }
}
