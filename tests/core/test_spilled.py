import platform
import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import random_array

from crossentropy import InputError
from crossentropy.core.blocks import Held
from crossentropy.core.jit import readonly
from crossentropy.core.memory import memory_limit
from crossentropy.core.spilled import Keeper, Spilled

MATRIX = np.arange(40_000.0).reshape(400, 100)


def spilled(items):
    keeper = Keeper(0)
    return keeper.blocks([keeper.keep(item, 1) for item in items])


def stores(blocks):
    return {view.extent.store for record in blocks.records for view in record.views}


@pytest.mark.parametrize(
    "array", [MATRIX, MATRIX.T, MATRIX[::-2, 1:], MATRIX > 5, MATRIX[:0], MATRIX.astype(object)], ids=range(6)
)
def test_an_array_comes_back_as_it_went(array):
    (found,) = spilled([{"array": array}])
    np.testing.assert_array_equal(found["array"], array, strict=True)


def test_a_read_only_array_stays_so():
    """Otherwise every kernel would be compiled a second time."""
    blocks = spilled([MATRIX]).map(lambda array: (array, readonly(array), readonly(array + 1)))
    assert blocks.sum(lambda arrays: [each.flags.writeable for each in arrays]) == [True, False, False]


def test_sparse_matrices_and_long_lists_come_back():
    matrix, words = random_array((500, 500), density=0.1, rng=0).tocsr(), list(map(str, range(10_000)))
    ((found, listed),) = spilled([(matrix, words)])
    assert (found != matrix).nnz == 0
    assert listed == words


def test_blocks_as_arguments():
    blocks = spilled([MATRIX, 2 * MATRIX])
    shifted = blocks.map(np.add, Held([1, 2]))
    assert shifted.sum(lambda left, right, by: by * (left - right).mean(), blocks, 10) == 30


def test_what_is_passed_on_is_not_stored_again():
    blocks = spilled([MATRIX, MATRIX])
    views = blocks.map(lambda matrix: (matrix, matrix[::-1, 10:].T))
    assert stores(views) == stores(blocks)
    del blocks
    for _, part in views:
        np.testing.assert_array_equal(part, MATRIX[::-1, 10:].T)


def test_a_file_goes_with_its_blocks():
    blocks = spilled([MATRIX]).map(np.negative)
    file = stores(blocks).pop().file
    corner = blocks.sum(lambda matrix: [matrix[1, :2]])
    del blocks
    assert file.closed
    assert corner[0].tolist() == [-100, -101]


def test_items_stay_in_memory_while_there_is_room():
    for room, kind in ((100, Held), (15, Spilled)):
        keeper = Keeper(room)
        blocks = keeper.blocks([keeper.keep(number, 10) for number in (1, 2, 3)])
        assert type(blocks) is kind
        assert list(blocks) == [1, 2, 3]


def test_the_memory_limit_can_be_set(monkeypatch):
    monkeypatch.setenv("CROSSENTROPY_MEMORY", "1.5 GB")
    assert memory_limit() == 3 * 2**29
    monkeypatch.setenv("CROSSENTROPY_MEMORY", "plenty")
    with pytest.raises(InputError, match="a size such as"):
        memory_limit()


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the reserves are glibc's")
def test_threads_take_little_of_a_limited_address_space():
    script = """
import resource, threading
from crossentropy.core.memory import spare_address_space
resource.setrlimit(resource.RLIMIT_AS, (2**33, 2**33))
spare_address_space()
threading.stack_size(2**20)
together = threading.Barrier(9)
for _ in range(8):
    threading.Thread(target=lambda: (bytes(10_000), together.wait(), together.wait())).start()
together.wait()
print(int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize())
together.wait()
"""
    assert int(subprocess.check_output([sys.executable, "-c", script], timeout=60)) < 8 * 2**26
