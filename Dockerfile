# Any glibc image with Python 3.11 or later and pip. The secret scanner has no musl wheel.
ARG BASE=docker.io/library/python:3.11-slim
FROM ${BASE}

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

# Python's images leave out the standard library's bytecode, and a read-only root could not cache it.
RUN python -m compileall -q -x '/(test|tests|site-packages)/' "$(python -c "import sysconfig; print(sysconfig.get_path('stdlib'))")"

# The dependencies come first, so that a change to the source leaves their layer alone.
# The two optional secrets name a private package index and its certificate authority.
COPY pyproject.toml /src/
RUN --mount=type=secret,id=pip.conf,target=/etc/pip.conf --mount=type=secret,id=pip-ca \
    python -c "import tomllib; print(*tomllib.load(open('/src/pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
      >/src/requirements.txt \
    && python -m pip install --quiet --only-binary :all: --requirement /src/requirements.txt

COPY operator /src/operator
RUN --mount=type=secret,id=pip.conf,target=/etc/pip.conf --mount=type=secret,id=pip-ca \
    touch /src/README.md \
    && python -m pip install --quiet --no-deps /src \
    && python -m pip uninstall --quiet --yes pip setuptools wheel \
    && rm -r /src \
    && echo 'officer:x:65532:65532::/tmp:/bin/false' >>/etc/passwd \
    && echo 'officer:x:65532:' >>/etc/group

# Compiled by root, the redactor's rules are trusted under whichever user a pod runs as.
ENV OFFICER_CACHE_DIR=/var/cache/officer-operator
RUN python -c "from officer_operator import redact; redact.warm_up()"

# A pod can end before the operator has heard of it.
ENV CCD_FIRST_READER_SECONDS=15

USER 65532:65532
ENTRYPOINT ["officerctl"]
CMD ["--help"]
