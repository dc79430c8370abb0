//! The health and metrics routes.

mod health;
mod metrics;

use crate::route::Routes;

pub(crate) fn mount(routes: Routes) -> Routes {
    routes.mount(&health::ROUTE, health::handle).mount(&metrics::ROUTE, metrics::handle)
}
