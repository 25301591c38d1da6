"""Which key goes where. Each provider's own address variable points at a test server."""

import pytest

from tests.models.asking import ask
from tests.support.providers import AnthropicServer, GeminiServer
from threadcrew.models.interface import ModelError

OPENAI_KEY = "sk-for-openai-alone-0123456789"
UNSET = {"model_api_key": None, "model_api_base": None}


def point_at(server, monkeypatch):
    """Returns the name of the provider's key variable."""
    name = server.model.partition("/")[0].upper()
    base = server.base_url.removesuffix("/v1") if name == "ANTHROPIC" else server.base_url
    monkeypatch.setenv(f"{name}_API_BASE", base)
    monkeypatch.setenv(f"{name}_BASE_URL", base)
    return f"{name}_API_KEY"


async def test_a_missing_key_is_named_before_anything_is_sent(provider, connect, monkeypatch):
    variable = point_at(provider, monkeypatch)
    with pytest.raises(ModelError, match=f"no key .* THREADCREW_MODEL_API_KEY.*{variable}"):
        await ask(connect(provider, **UNSET))
    assert provider.requests == []


async def test_a_server_of_ones_own_is_tried_without_a_key(provider, connect):
    with pytest.raises(ModelError, match=r"no key .* Set THREADCREW_MODEL_API_KEY"):
        await ask(connect(provider, model_api_key=None))
    assert len(provider.requests) == 1


async def test_a_providers_own_variable_is_used(provider, connect, monkeypatch):
    monkeypatch.setenv(point_at(provider, monkeypatch), provider.key)
    provider.script("Hi")
    assert (await ask(connect(provider, **UNSET))).text == "Hi"


async def test_gemini_takes_googles_variable_too(connect, monkeypatch):
    with GeminiServer("Hi") as gemini:
        monkeypatch.setenv("GOOGLE_API_KEY", gemini.key)
        assert (await ask(connect(gemini, model_api_key=None))).text == "Hi"


async def test_the_configured_key_and_base_serve_the_same_providers_other_models(openai, connect):
    openai.script("Hi")
    await ask(connect(openai), model="openai/another")
    assert openai.requests[0].body["model"] == "another"


async def test_another_provider_gets_neither_the_key_nor_the_base(openai, connect, monkeypatch):
    with AnthropicServer("From the other.") as other:
        other.key = "the-other-key-0123456789"
        variable = point_at(other, monkeypatch)
        with pytest.raises(ModelError, match=f"no key .* Export {variable}"):
            await ask(connect(openai), model=other.model)

        monkeypatch.setenv(variable, other.key)
        completion = await ask(connect(openai), model=other.model)

    assert completion.text == "From the other."
    assert openai.key not in str(other.requests)
    assert openai.requests == []


@pytest.mark.parametrize(
    "name", ["groq", "deepseek", "hosted_vllm", "lm_studio", "openrouter", "custom_openai"]
)
async def test_openais_key_is_not_lent_to_a_compatible_provider(openai, connect, monkeypatch, name):
    monkeypatch.setenv("OPENAI_API_KEY", OPENAI_KEY)

    with pytest.raises(ModelError, match="no key"):
        await ask(connect(openai, model=f"{name}/model", model_api_key=None))

    assert len(openai.requests) == 1
    assert OPENAI_KEY not in str(openai.requests)


async def test_stray_spaces_around_the_key_and_base_are_forgiven(openai, connect):
    openai.script("Hi")
    model = connect(openai, model_api_key=f" {openai.key}\n", model_api_base=f"{openai.base_url}/ ")
    assert (await ask(model)).text == "Hi"


async def test_a_key_in_curly_quotes_is_refused_without_being_shown(openai, connect):
    with pytest.raises(ModelError, match="Copy the key again") as caught:
        await ask(connect(openai, model_api_key=f"“{openai.key}”"))
    assert openai.key not in str(caught.value)
