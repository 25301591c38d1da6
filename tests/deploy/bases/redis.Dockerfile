# Stands in for the public Redis image: the same programs, user and data folder.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
RUN apt-get update \
 && apt-get install --yes --no-install-recommends redis-server \
 && install --directory --owner redis --group redis /data
VOLUME /data
WORKDIR /data
