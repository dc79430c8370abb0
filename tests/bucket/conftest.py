from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.cluster import Cluster


@pytest.fixture
def cluster(binary: Path, tmp_path: Path) -> Iterator[Cluster]:
    cluster = Cluster(binary, tmp_path)
    with cluster.cleanup:
        yield cluster
