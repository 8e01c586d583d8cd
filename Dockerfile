FROM python:3.14.8-slim-trixie AS build
RUN pip install --no-cache-dir uv==0.14.1
WORKDIR /src
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/starcast uv sync --locked --no-dev --no-editable --compile-bytecode

FROM python:3.14.8-slim-trixie
RUN useradd --uid 10001 --create-home starcast
COPY --from=build /opt/starcast /opt/starcast
ENV PATH=/opt/starcast/bin:$PATH NUMBA_CACHE_DIR=/home/starcast/numba
USER 10001
# Compile the model now, so that a container starts in seconds.
RUN starcast demo --count 1
ENTRYPOINT ["starcast"]
CMD ["run"]
