# Adds the office packages, fonts and git. They stay apart, so that an operator's versions win.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
USER root
COPY install_office.py office.txt fonts.txt /opt/office/
RUN PIP_NO_CACHE_DIR=1 python3 /opt/office/install_office.py
# A machine may reach a Python index and no Debian mirror. It then does without git.
RUN command -v git || { apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends git; \
 rm -rf /var/lib/apt/lists/*; }
