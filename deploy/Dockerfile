# From the repository's root: docker build --file deploy/Dockerfile --tag dasknet .
ARG BASE=python:3.12-slim
FROM ${BASE}

# The dependencies have a layer of their own, which a change to the code leaves as it is.
# One of them, gtfreader, has wheels only for x86-64. Elsewhere it is built, by a compiler that is then removed.
COPY pyproject.toml constraints.txt /source/
RUN compiler=$([ "$(uname -m)" = x86_64 ] || echo gcc libc6-dev) \
    && if [ -n "$compiler" ]; then apt-get update && apt-get install --yes --no-install-recommends $compiler; fi \
    && pip install --no-cache-dir --root-user-action ignore uv \
    && uv pip install --system --no-cache --compile-bytecode --constraints /source/constraints.txt \
        --requirements /source/pyproject.toml --extra anndata --extra s3 \
    && if [ -n "$compiler" ]; then apt-get purge --yes --auto-remove $compiler && rm -rf /var/lib/apt/lists/*; fi

COPY README.md /source/
COPY dasknet /source/dasknet
RUN uv pip install --system --no-cache --no-deps /source \
    && python -m compileall -q "$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/dasknet" \
    && useradd --uid 1000 --no-create-home --home-dir /tmp dasknet

# Only /tmp is written to, so the root file system can be read-only and the user can be any.
ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba PYTHONUNBUFFERED=1
USER 1000:1000
WORKDIR /tmp
ENTRYPOINT ["dasknet"]
