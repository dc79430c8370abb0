"""An independent log reader, which follows docs/format.md and shares no code with the store."""

import hashlib
import uuid
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import lz4.block  # type: ignore[import-untyped]
from xxhash import xxh3_64_intdigest as xxh3

U64 = 2**64 - 1
GENESIS = hashlib.sha256(b"groundhog/genesis/v1").digest()
Extent = tuple[int, int]


def require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"the log and the format differ in {what}")


@dataclass
class Input:
    data: bytes
    at: int = 0

    def more(self) -> bool:
        return self.at < len(self.data)

    def take(self, count: int) -> bytes:
        self.at += count
        require(self.at <= len(self.data), "a length")
        return self.data[self.at - count : self.at]

    def rest(self) -> bytes:
        return self.take(len(self.data) - self.at)

    def uint(self, width: int) -> int:
        return int.from_bytes(self.take(width), "little")

    def varint(self) -> int:
        byte = self.uint(1)
        return byte if byte < 128 else byte - 128 | self.varint() << 7

    def sized(self) -> bytes:
        return self.take(self.varint())

    def extent(self) -> Extent:
        return self.uint(8), self.uint(4)

    def stamp(self) -> tuple[int, int]:
        """The 122 free bits of the ID, and the time."""
        bits = int.from_bytes(self.take(16), "big")
        return bits >> 80 << 74 | (bits >> 64 & 0xFFF) << 62 | bits % 2**62, self.uint(8)


class Batch:
    def __init__(self, data: Input) -> None:
        self.first, self.count = data.varint(), data.varint()
        self.stated_last = None if self.count else data.stamp()
        self.count = self.count or data.varint()
        self.first_id, self.observed_at = data.stamp()
        self.digest, self.source, self.batch_id = data.take(32), data.sized(), data.sized()

    def last_stamp(self) -> tuple[int, int]:
        return self.stated_last or (self.first_id + self.count - 1, self.observed_at)


class Event:
    def __init__(self, position: int, batch: Batch, hashes: bytes, body: bytes) -> None:
        data = Input(body)
        key, stream, occurred_at, kind = data.uint(2), data.uint(1), data.uint(1), data.uint(1)
        stamped, key = divmod(key, 2**15)
        self.position, self.batch, self.hash = position, batch, hashes[32:]
        self.kind, self.stream, self.key = data.take(kind), data.take(stream), data.take(key)
        self.occurred_at = data.take(occurred_at)
        implied = batch.first_id + position - batch.first, batch.observed_at
        self.stamp, self.payload = data.stamp() if stamped else implied, data.rest()
        matches = hashlib.sha256(self.payload).digest() == hashes[:32]
        require(matches or not self.payload, "a content_hash")

    def id(self) -> str:
        n = self.stamp[0]
        free = n >> 74 << 80 | (n >> 62 & 0xFFF) << 64 | n % 2**62
        return str(uuid.UUID(int=free | 7 << 76 | 2 << 62))

    def terms(self, seed: int) -> Iterator[bytes]:
        def hashed(tag: int, field: bytes, seed: int) -> bytes:
            return bytes([tag]) + xxh3(field, seed).to_bytes(8, "big")[:7]

        source = self.batch.source
        if self.position == self.batch.first:
            yield hashed(1, self.batch.batch_id, xxh3(source, seed))
        for tag, field in enumerate([self.key, self.kind, source, self.stream], 2):
            yield hashed(tag, field, seed)
        yield b"\x06" + source + b"\0" + self.stream


def read_file(path: Path, extension: str, file_id: int) -> bytes:
    data = path.read_bytes()
    header = b"groundhog\0\0\0\1\0\0\0" + extension.encode().ljust(4, b"\0")
    header += file_id.to_bytes(8, "little")
    require(data[:32] == header + zlib.crc32(header).to_bytes(4, "little"), "a header")
    return data


class File:
    """The file that the next entry of a manifest names."""

    def __init__(self, log: Path, extension: str, entry: Input) -> None:
        self.first, self.id, self.length = entry.uint(8), entry.uint(8), entry.uint(8)
        path = log / f"{self.first:020}-{self.id:016x}.{extension}"
        self.data = read_file(path, extension, self.id)

    def block(self, extent: Extent) -> Input:
        stored, salt = Input(self.data, extent[0]), self.id + extent[0] & U64
        contents = stored.take(extent[1] - 4)
        require(stored.uint(4) == (xxh3(contents) ^ salt ^ salt >> 32) % 2**32, "a checksum")
        return Input(contents)

    def root(self) -> Input:
        require(len(self.data) == self.length, "a file's length")
        return self.block(self.block((self.length - 16, 16)).extent())


def segment_events(file: File) -> Iterator[Event]:
    root, first = file.root(), file.first
    dictionary = file.block(root.extent()).data
    while root.more():
        last, page, (stripe, _) = root.uint(8), file.block(root.extent()), root.extent()
        for position in range(first, last + 1):
            record = file.block((stripe + page.uint(4), page.uint(4)))
            batch = Batch(Input(page.data, page.uint(2)))
            hashes, length = record.take(64), record.varint()
            body = lz4.block.decompress(record.rest(), length, dict=dictionary)
            yield Event(position, batch, hashes, body)
        require(root.stamp() == batch.last_stamp(), "a page's stamp")
        first = last + 1


def tail_groups(file: File) -> Iterator[tuple[bytes, list[Event]]]:
    """Each group's chain head and events. A torn write is an error here."""
    data = Input(file.data, 32)
    while any(file.data[data.at : data.at + 16]):
        salt, fields = file.id + data.at & U64, Input(data.take(8))
        require(data.uint(8) == xxh3(fields.data, salt), "a frame's header")
        length = fields.uint(4)
        padded = data.take(length + -length % 8)
        require(fields.uint(4) == zlib.crc32(padded), "a frame's checksum")
        if length:
            group, events = Input(padded[:length]), []
            chain = group.take(32)
            while group.more():
                batch = Batch(group)
                for position in range(batch.first, batch.first + batch.count):
                    record = group.take(group.uint(4))
                    events.append(Event(position, batch, record[:64], record[64:]))
            yield chain, events
    require(len(file.data) >= file.length and not data.rest().strip(b"\0"), "a tail's end")


def leaves(file: File, extent: Extent, level: int) -> Iterator[tuple[bytes, int, Input]]:
    node = file.block(extent).data
    count = Input(node[-2:]).uint(2)
    table = Input(node, len(node) - 2 - 2 * count)
    end = table.at
    starts = [table.uint(2) for _ in range(count)]
    for start, stop in zip(starts, [*starts[1:], end], strict=True):
        entry = Input(node[start:stop])
        term, upto = entry.sized(), entry.varint() - 1 & U64
        below = list(leaves(file, entry.extent(), level - 1)) if level > 1 else []
        require(not below or below[-1][:2] == (term, upto), "a branch's key")
        yield from below or [(term, upto, entry)]


def check_run(file: File, events: list[Event], seed: int) -> None:
    root = file.root()
    batches, levels = root.uint(8), root.uint(1)
    found, expected = defaultdict[bytes, list[int]](list), defaultdict[bytes, list[int]](list)
    for term, upto, value in leaves(file, root.extent(), levels):
        positions = found[term]
        require(value.varint() == len(positions), "a count of earlier positions")
        previous = value.varint() if positions else file.first - 1
        while value.more():
            step, more = divmod(value.varint(), 2)
            start = previous + step
            previous = start + (value.varint() if more else 0)
            positions.extend(range(start, previous + 1))
        require(upto in (previous, U64), "an upto")
    for event in events:
        for term in event.terms(seed):
            expected[term].append(event.position)
    require(list(found.items()) == sorted(expected.items()), "a run's terms")

    blocks = -(-12 * batches // 8192)
    bloom = bytearray(blocks * 1024)
    for h in (int.from_bytes(term, "big") for term in found if term[0] == 1):
        line, m = (h << 8 & U64) * blocks * 16 >> 64, h * 0x9E3779B97F4A7C15 & U64
        for bit in ((m >> 10 + 9 * i) % 512 for i in range(6)):
            bloom[line * 64 + bit // 8] |= 1 << bit % 8
    stored = b"".join(file.block((32 + 1028 * n, 1028)).data for n in range(blocks))
    require(stored == bloom, "a Bloom filter")


def read_log(log: Path) -> tuple[list[Event], bytes]:
    """Every event, and the chain head after the last."""
    stored = read_file(log / "manifest", "man", 0)
    require(Input(stored[-4:]).uint(4) == zlib.crc32(stored[32:-4]), "the manifest's checksum")
    manifest, events, chain = Input(stored[32:-4]), list[Event](), GENESIS

    def extend(more: list[Event], stated_chain: bytes) -> None:
        nonlocal chain
        for event in more:
            require(event.position == len(events) + 1, "a position")
            chain = hashlib.sha256(chain + event.hash).digest()
            events.append(event)
        require(chain == stated_chain, "a chain head")

    seed, erased = manifest.uint(8), manifest.uint(8)
    for _ in range(manifest.varint()):
        file, last, stamp = File(log, "seg", manifest), manifest.uint(8), manifest.stamp()
        extend(list(segment_events(file)), manifest.take(32))
        require((last, stamp) == (len(events), events[-1].batch.last_stamp()), "a segment's end")
    for _ in range(manifest.varint()):
        file = File(log, "idx", manifest)
        check_run(file, events[file.first - 1 : manifest.uint(8)], seed)
    for _ in range(tails := manifest.varint()):
        for stated_chain, group in tail_groups(File(log, "tail", manifest)):
            extend(group, stated_chain)
        manifest.take(9)
    manifest.take(0 if tails else 1)
    require(not manifest.more(), "the manifest's end")
    require(not erased or events[erased - 1].stream == b"groundhog.erasures", "the last erasure")
    return events, chain
