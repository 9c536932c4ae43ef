# Build it from the repository's root: docker build --file deploy/Dockerfile .
FROM python:3.13-slim AS wheels
COPY . /source
RUN cd /source && python scripts/build_wheels.py /wheels

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap curl git openssh-client \
    && rm -rf /var/lib/apt/lists/*
COPY constraints.txt /
# Each wheel is named by its file, so that no index can offer a package of the same name in its place.
RUN --mount=from=wheels,source=/wheels,target=/wheels \
    pip install --no-cache-dir --constraint /constraints.txt /wheels/*.whl
RUN useradd --create-home remits
USER remits
WORKDIR /home/remits
# That one folder holds all that opens the git host, over ssh or https, so that it can be a volume.
RUN mkdir --mode 700 .ssh && git config --global credential.helper 'store --file ~/.ssh/git-credentials'
ENV REMITS_WARM=0
ENTRYPOINT ["remits-cli", "platform"]
