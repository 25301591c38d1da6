"""Every test here runs on both bots. Those marked `every_transport` run over Slack's HTTP too."""


def pytest_generate_tests(metafunc):
    over_http = ["slack-http"] * bool(metafunc.definition.get_closest_marker("every_transport"))
    metafunc.parametrize("platform", ["slack-socket", *over_http, "discord"])
