"""A Redis's keys as JSON, which unlike a snapshot does not depend on the server's version."""

import base64

import redis

_READS = {
    "string": ("GET",),
    "hash": ("HGETALL",),
    "list": ("LRANGE", 0, -1),
    "set": ("SMEMBERS",),
    "zset": ("ZRANGE", 0, -1, "WITHSCORES"),
}
_WRITES = {"string": "SET", "hash": "HSET", "list": "RPUSH", "set": "SADD", "zset": "ZADD"}


def dump(url, prefix):
    """The commands that make every key again, with names that lack the prefix."""
    with redis.Redis.from_url(url, protocol=2) as client:
        client.response_callbacks.clear()  # Each reply stays a flat list.
        for key in sorted(client.keys(f"{prefix}:*")):
            name, kind = key.decode().removeprefix(f"{prefix}:"), client.type(key).decode()
            if name.startswith("store:receipt:"):  # These last five minutes.
                continue
            verb, *arguments = _READS[kind]
            read = client.execute_command(verb, key, *arguments)
            values = [read] if kind == "string" else read[::-1] if kind == "zset" else read
            yield [_WRITES[kind], name, *map(_written, values)]
            if (expiry := client.pexpiretime(key)) > 0:
                yield ["PEXPIREAT", name, expiry]


def load(url, prefix, commands):
    with redis.Redis.from_url(url, protocol=2) as client, client.pipeline() as pipeline:
        for verb, name, *values in commands:
            values = [
                base64.b64decode(it["base64"]) if isinstance(it, dict) else it for it in values
            ]
            pipeline.execute_command(verb, f"{prefix}:{name}", *values)
        pipeline.execute()


def _written(value):
    try:
        return value.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(value).decode()}
