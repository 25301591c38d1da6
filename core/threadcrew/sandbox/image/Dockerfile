# What code in the sandbox can use. The base needs Bash, and Python 3.11 or newer with venv.
# Without Node or apt-get, JavaScript is delivered but not run.
ARG BASE_IMAGE=python:3.12-slim-bookworm
FROM ${BASE_IMAGE}

RUN command -v node || ! command -v apt-get || { apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends nodejs \
 && rm -rf /var/lib/apt/lists/*; }

COPY requirements.txt /opt/sandbox/
# The container is read-only, so bytecode and the font cache have to be made now.
RUN python3 -m venv /opt/sandbox \
 && cd /opt/sandbox \
 && bin/pip install --no-cache-dir --no-deps --only-binary=:all: -r requirements.txt \
 && bin/python -c "import compileall, os; compileall.compile_dir(os.path.dirname(os.__file__), quiet=2)" \
 && MPLCONFIGDIR=/opt/sandbox/matplotlib bin/python -c "import matplotlib.font_manager" \
 && chmod -R a+rX matplotlib
ENV PATH=/opt/sandbox/bin:${PATH}
