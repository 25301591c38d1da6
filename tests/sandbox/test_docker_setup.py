"""Images and containers, on a real engine."""

import asyncio
import json
import uuid

import pytest

from tests.sandbox.watching import containers, until
from threadcrew.sandbox.docker import backend, container
from threadcrew.sandbox.docker.image import packages_spec, runner_spec
from threadcrew.sandbox.interface import Job, SandboxError, SandboxPolicy


def ids(client):
    return [each["Id"] for each in client.api.containers(all=True)]


@pytest.fixture
def client(docker_engine):
    with docker_engine.client() as client:
        yield client


@pytest.fixture
def own_label(monkeypatch):
    """The engine is shared, and other tests' containers are not ours to remove."""
    monkeypatch.setattr(container, "LABEL", f"threadcrew.test-{uuid.uuid4().hex}")


@pytest.fixture
def derive_image(client, docker_engine):
    """Makes an image as an operator would: the plain base, with one change."""
    made = []

    def derive(change):
        source = client.containers.create(docker_engine.base_image, "true")
        image = source.commit("threadcrew-test", uuid.uuid4().hex, changes=change)
        source.remove()
        made.append(image)
        return image

    yield derive
    for image in made:
        for each in [*client.images.list(runner_spec(image.id).tag), image]:
            client.images.remove(each.tags[0], force=True)


async def test_a_built_image_is_not_built_again(opened, docker_settings, progress):
    await opened(docker_settings, progress).prepare()
    assert progress.notes == []


def test_another_base_gives_another_tag():
    assert packages_spec("a").tag == packages_spec("a").tag != packages_spec("b").tag


async def test_a_ready_image_gets_the_runner_once(docker_settings, derive_image, progress, opened):
    image = derive_image('ENV FLAVOUR=ready\nCMD ["false"]\nENTRYPOINT ["false"]')
    settings = docker_settings.model_copy(update={"sandbox_image": image.tags[0]})
    job = Job(("python", "-c", "import os; print(os.environ['FLAVOUR'])"))
    results = await asyncio.gather(*(opened(settings, progress).run(job) for _ in range(3)))
    assert [result.stdout for result in results] == ["ready\n"] * 3
    assert progress.notes == ["Adding the runner to the sandbox image"]


async def test_a_pruned_image_is_built_again(
    docker_settings, derive_image, client, progress, opened
):
    image = derive_image("ENV FLAVOUR=pruned")
    settings = docker_settings.model_copy(update={"sandbox_image": image.tags[0]})
    sandbox = opened(settings, progress, sandbox_spares=0)
    await sandbox.run(Job(("true",)))
    await until(lambda: not client.api.containers(all=True, filters={"ancestor": image.id}))
    client.images.remove(runner_spec(image.id).tag)
    with pytest.raises(SandboxError, match="No such image"):
        await sandbox.run(Job(("true",)))
    assert (await sandbox.run(Job(("true",)))).exit_code == 0


async def test_a_ready_image_without_python_is_explained(
    docker_settings, derive_image, progress, opened
):
    image = derive_image("ENV PATH=/nowhere")
    settings = docker_settings.model_copy(update={"sandbox_image": image.tags[0]})
    with pytest.raises(SandboxError, match=r"python3.*not found"):
        await opened(settings, progress).prepare()


async def test_a_failed_build_is_explained(docker_settings, derive_image, progress, opened):
    image = derive_image("ENV PATH=/nowhere")
    settings = docker_settings.model_copy(update={"sandbox_base_image": image.tags[0]})
    with pytest.raises(SandboxError, match=r"python3: not found.*THREADCREW_SANDBOX_IMAGE"):
        await opened(settings, progress).prepare()


async def test_files_that_fill_the_memory_end_the_job_and_not_the_runner(
    opened, docker_settings, progress
):
    job = Job(("bash", "-c", "cat /dev/zero > /tmp/big"), policy=SandboxPolicy(memory_mb=64))
    result = await opened(docker_settings, progress).run(job)
    assert (result.exit_code, result.limit) == (137, "memory")


@pytest.mark.usefixtures("own_label")
async def test_a_container_that_was_never_started_is_removed_once_it_is_old(
    opened, docker_settings, docker_engine, client, progress, monkeypatch
):
    orphan = client.containers.create(docker_engine.base_image, "true", labels=[container.LABEL])
    await opened(docker_settings, progress).prepare()
    assert orphan.id in ids(client)

    monkeypatch.setattr(container, "NEVER_STARTED_SECONDS", 0)
    await opened(docker_settings, progress).prepare()
    assert orphan.id not in ids(client)


@pytest.mark.usefixtures("own_label")
async def test_a_running_process_removes_what_a_killed_one_never_started(
    opened, docker_settings, docker_engine, client, progress, monkeypatch
):
    monkeypatch.setattr(backend, "TIDYING_SECONDS", 0.05)
    sandbox = opened(docker_settings, progress)
    await sandbox.prepare()
    client.containers.create(docker_engine.base_image, "true", labels=[container.LABEL])
    monkeypatch.setattr(container, "NEVER_STARTED_SECONDS", 0)
    never_started = {"label": container.LABEL, "status": "created"}
    await until(lambda: not client.api.containers(all=True, filters=never_started))


async def test_a_runtime_is_used_if_the_engine_has_it(opened, docker_settings, client):
    runtime = "io.containerd.runc.v2"
    assert runtime in await opened(docker_settings, sandbox_runtime=runtime).prepare()
    [ours] = containers(docker_settings)
    assert client.api.inspect_container(ours)["HostConfig"]["Runtime"] == runtime


async def test_a_missing_runtime_is_not_swapped_for_something_weaker(opened, docker_settings):
    with pytest.raises(SandboxError, match="no runtime 'absent'") as raised:
        await opened(docker_settings, sandbox="auto", sandbox_runtime="absent").prepare()
    assert "bubblewrap" not in str(raised.value)


@pytest.mark.filterwarnings("ignore:docker-credential-absent")
@pytest.mark.parametrize(
    "config", [{"credsStore": "absent"}, {"credHelpers": {"registry.invalid": "absent"}}]
)
async def test_a_missing_credential_helper_does_not_stop_a_build(
    opened, docker_settings, derive_image, progress, tmp_path, config
):
    (tmp_path / "docker-config").mkdir()
    (tmp_path / "docker-config/config.json").write_text(json.dumps(config))
    image = derive_image(f"ENV FLAVOUR={uuid.uuid4().hex}")
    await opened(docker_settings, progress, sandbox_image=image.tags[0]).prepare()
    [warning] = progress.warnings
    assert "docker-credential-absent" in warning
