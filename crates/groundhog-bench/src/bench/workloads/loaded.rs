//! The rows that need a loaded log: its reads, its size on disk and in memory, and its start.

use std::time::Instant;

use anyhow::{Context, Result};

use super::replay;
use crate::bench::context::{Bench, Contender, start};
use crate::bench::measure::median;
use crate::bench::report::{Figure, Row, Table, Unit, count};
use crate::client::Layout;
use crate::server::{Server, System};

const STARTS: usize = 5;

pub(super) fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let is_selected = |row| bench.flags.is_selected(row);
    let needs_log = ["replay-log", "start", "disk", "memory"].into_iter().any(is_selected);
    if !needs_log && !replay::READS.iter().any(|(name, _)| is_selected(name)) {
        return Ok(());
    }
    let systems = bench.systems(Layout::Log).into_iter().filter(|&s| needs_log || !s.is_redis());
    let mut servers: Vec<_> = systems.map(|system| load(bench, system)).collect::<Result<_>>()?;

    for (name, layout) in replay::READS {
        if is_selected(name) {
            rows.push(compare_reads(bench, &servers, layout)?);
        } else if is_selected("memory") {
            audit(bench, &filter_by_layout(&servers, layout), layout)?;
        }
    }
    let sizes =
        |id, servers: &[Contender], title: &str, floor, bytes: fn(&Server) -> Result<u64>| {
            let mut row = Row::new(id, Table::Peers, title, Unit::Bytes, floor);
            for (name, server) in servers {
                row.figures.push((name, Figure::bytes(bytes(server)?)));
            }
            anyhow::Ok(row)
        };
    if is_selected("memory") {
        let title = "peak memory, loading and reading";
        rows.push(sizes("memory", &servers, title, Some(2.0), |server| {
            server.peak_memory_bytes()
        })?);
    }
    if is_selected("disk") {
        rows.push(sizes("disk", &servers, "disk, sealed, with indexes", Some(1.8), |s| {
            s.disk_bytes()
        })?);
    }
    if let Some((_, redis)) = servers.iter().find(|(_, server)| server.system.is_redis())
        && (is_selected("disk") || is_selected("start"))
    {
        redis.compact()?;
        if is_selected("disk") {
            let title = "disk, once Redis has rewritten its log";
            rows.push(sizes("disk", &servers, title, None, |server| server.disk_bytes())?);
        }
    }
    if is_selected("start") {
        let title = "start to first read, after a clean stop";
        rows.push(compare_starts(
            bench,
            Row::new("start", Table::Peers, title, Unit::Seconds, Some(2.0)),
            &mut servers,
        )?);
    }
    Ok(())
}

pub(super) fn load<'a>(bench: &Bench<'a>, system: System) -> Result<Contender<'a>> {
    let (name, mut server) = start(&bench.launcher, system, bench.sample)?;
    let began = Instant::now();
    server.load(bench.flags.events)?;
    server.prepare_for_reads()?;
    eprintln!("  loaded {} events in {:.1?}", count(server.events as f64), began.elapsed());
    Ok((name, server))
}

/// A start is over so soon that one hiccup doubles it, so a round is the median of several.
pub(super) fn compare_starts(bench: &Bench, row: Row, servers: &mut [Contender]) -> Result<Row> {
    bench.compare(row, servers, |server| {
        let restart = |_| {
            let time = server.restart()?;
            server.wait_until_idle()?;
            Ok(Figure::from(time))
        };
        median((0..STARTS).map(restart).collect::<Result<_>>()?, |figure| figure.value)
    })
}

fn compare_reads(bench: &Bench, servers: &[Contender], layout: Layout) -> Result<Row> {
    let redis = System::Redis(layout);
    let needs_own_redis = layout != Layout::Log && bench.systems(layout).contains(&redis);
    let own_redis = needs_own_redis.then(|| load(bench, redis)).transpose()?;
    let mut servers = filter_by_layout(servers, layout);
    if let Some((name, server)) = &own_redis {
        servers.insert(1, (name, server));
    }
    audit(bench, &servers, layout)?;
    bench.compare(replay::row(bench, layout), &mut servers, |server| {
        replay::round(bench, server, layout)
    })
}

/// Leaves out a Redis whose keys are laid out for another read.
fn filter_by_layout<'s, 'a>(
    servers: &'s [Contender<'a>],
    layout: Layout,
) -> Vec<(&'static str, &'s Server<'a>)> {
    let able =
        servers.iter().filter(|(_, s)| !s.system.is_redis() || s.system == System::Redis(layout));
    able.map(|(name, server)| (*name, server)).collect()
}

fn audit(bench: &Bench, servers: &[(&str, &Server)], layout: Layout) -> Result<()> {
    servers.iter().try_for_each(|(name, server)| {
        replay::audit(bench, server, layout).with_context(|| format!("{name} failed the audit"))
    })
}
