//! The simple API: the same log, with positions for IDs and no batches, streams or keys.

mod append;
mod event;
mod list;
mod render;

use crate::route::Routes;

pub(crate) fn mount(routes: Routes) -> Routes {
    routes
        .mount(&append::ROUTE, append::handle)
        .mount(&list::ROUTE, list::handle)
        .mount(&event::ROUTE, event::handle)
}
