"""Reading a whole log back through the published client."""

from . import checker
from .server import Json, Server


def read_verified_events(server: Server) -> list[Json]:
    """Every event of a log that nobody is writing to, once the checker has passed it."""
    client = server.client()
    events: list[Json] = []
    page = client.events(limit=100)
    while page.events:
        events += page.events
        page = client.events(page.next_after, limit=100)
    checker.check_log(events, server.request_json("/v1/head"))
    return events


def submitted(event: Json) -> Json:
    """The members of a replayed event that its sender chose."""
    return checker.members(event, ("stream", "record_key", "kind", "occurred_at", "payload"))
