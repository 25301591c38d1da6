# Adds this version's runner to an image, ours or the operator's. It needs no network.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
COPY guest /opt/threadcrew/guest
