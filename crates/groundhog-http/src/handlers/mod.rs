//! The route handlers. They import the shared modules, and only the service and the server import them.

mod follow;
mod monitoring;
mod openapi;
mod simple;
pub(crate) mod studio;
mod v1;
pub(crate) mod views;

use crate::route::Routes;

pub(crate) fn mount(routes: Routes) -> Routes {
    // The OpenAPI route is last, since it describes the routes that are mounted before it.
    let apis = [v1::mount, simple::mount, views::mount, monitoring::mount, openapi::mount];
    apis.into_iter().fold(routes, |routes, mount| mount(routes))
}
