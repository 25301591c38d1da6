# The web server and the workers. The sandbox has its own image: core/threadcrew/sandbox/image.
ARG PYTHON_IMAGE=python:3.12-slim-bookworm


# The list alone, so that the installed dependencies are reused until it changes.
FROM ${PYTHON_IMAGE} AS requirements
COPY pyproject.toml /
RUN python3 -c "import sys, tomllib; p = tomllib.load(sys.stdin.buffer)['project']; print(*p['dependencies'], *p['optional-dependencies']['s3'], sep='\n')" \
    < /pyproject.toml > /requirements.txt


FROM ${PYTHON_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY --from=requirements /requirements.txt ./
COPY constraints.txt ./
RUN python3 -m venv /opt/venv \
 && /opt/venv/bin/pip install --constraint constraints.txt --requirement requirements.txt

# The build hook fetches a packaged Node to bundle the widget. It stays in this stage.
COPY . .
RUN /opt/venv/bin/pip install --no-deps . && /opt/venv/bin/pip check


FROM ${PYTHON_IMAGE}
# git fetches the repositories that the settings list.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git \
 && rm -r /var/lib/apt/lists/*
RUN groupadd --gid 10001 threadcrew \
 && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /tmp threadcrew \
 && install --directory --owner 10001 --group 10001 /data
COPY --from=build /opt/venv /opt/venv

ENV PATH=/opt/venv/bin:${PATH} \
    PYTHONUNBUFFERED=1 \
    THREADCREW_DATA_DIR=/data \
    THREADCREW_CACHE_DIR=/tmp/cache \
    THREADCREW_SANDBOX=docker
USER 10001:10001
# threadcrew.toml is read from here.
WORKDIR /config
EXPOSE 8000
ENTRYPOINT ["threadcrew"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
