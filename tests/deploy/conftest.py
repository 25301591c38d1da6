def pytest_addoption(parser):
    parser.addoption(
        "--compose",
        action="store_true",
        help="Build the images and bring docker-compose.yml up. It takes several minutes.",
    )


def pytest_ignore_collect(collection_path, config):
    """Left out, not skipped: a skip would say that something is missing from the machine."""
    if collection_path.name == "test_compose_up.py" and not config.getoption("compose", False):
        return True
    return None
