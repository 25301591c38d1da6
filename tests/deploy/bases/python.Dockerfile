# Stands in for the public Python image. npm has to trust the certificates that pip does.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
ENV PATH=${PATH}:/usr/sbin NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt
