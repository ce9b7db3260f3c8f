import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    folder = os.environ.get("GRAPHKERNEL_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("GRAPHKERNEL_DATA does not name a folder of the data sets in datasets/")
    return Path(folder)
