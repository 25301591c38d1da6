# Adds the operator's packages. pip may not change a version that requirements.txt pins.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
USER root
COPY requirements.txt extras.txt system-extras.txt /tmp/extras/
RUN [ ! -s /tmp/extras/system-extras.txt ] || { apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive xargs -a /tmp/extras/system-extras.txt \
    apt-get install -qq --yes --no-install-recommends \
 && rm -rf /var/lib/apt/lists/*; }
RUN [ ! -s /tmp/extras/extras.txt ] || python3 -m pip install --no-cache-dir \
    -r /tmp/extras/extras.txt -c /tmp/extras/requirements.txt
