//! The log API.

mod append;
mod batch;
mod erase;
mod event;
mod filter;
mod head;
mod preconditions;
mod previews;
mod replay;
mod retire;
mod seal;
mod streams;
mod volume;

use crate::route::Routes;

pub(crate) fn mount(routes: Routes) -> Routes {
    routes
        .mount(&append::ROUTE, append::handle)
        .mount(&replay::ROUTE, replay::handle)
        .mount(&event::ROUTE, event::handle)
        .mount(&previews::ROUTE, previews::handle)
        .mount(&head::ROUTE, head::handle)
        .mount(&streams::ROUTE, streams::handle)
        .mount(&volume::ROUTE, volume::handle)
        .mount(&retire::ROUTE, retire::handle)
        .mount(&erase::ROUTE, erase::handle)
        .mount(&seal::ROUTE, seal::handle)
}
