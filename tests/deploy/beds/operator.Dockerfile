# The Dask operator, from its release on PyPI.
ARG BASE
FROM ${BASE}
COPY constraints.txt /
RUN pip install --quiet --no-cache-dir --constraint /constraints.txt dask-kubernetes
ENV USER=operator
ENTRYPOINT ["kopf", "run", "-m", "dask_kubernetes.operator.controller"]
