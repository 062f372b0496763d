import pytest

import pcakm


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return pcakm.read(tmp_path / name, **options)

    return read
