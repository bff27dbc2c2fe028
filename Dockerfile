# The official postgres image with the extension installed:
#
#   docker build --pull --build-arg PG_MAJOR=18 --tag postgres-bloomfilter .
#
# apt gives the headers of the newest minor version, and --pull gives the server of the same one.
# The image's apt source has packages for amd64, arm64 and ppc64el only.

ARG PG_MAJOR=18

FROM postgres:${PG_MAJOR}-bookworm AS build

# The base image sets PG_MAJOR too, and has the apt source of its own server.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        gcc libc6-dev libxxhash-dev make "postgresql-server-dev-$PG_MAJOR"
WORKDIR /source
COPY . .
RUN make --jobs="$(nproc)" install DESTDIR=/staged

FROM postgres:${PG_MAJOR}-bookworm
COPY --from=build /staged/ /
