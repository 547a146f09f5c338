# Build from the repository's root: docker build -f hosts/Dockerfile .
FROM python:3.15-slim AS build
RUN pip install --no-cache-dir uv==0.14.1
ENV UV_PROJECT_ENVIRONMENT=/opt/todo-engine UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
COPY . .
RUN uv sync --frozen --no-default-groups --no-editable --no-cache

FROM python:3.15-slim
RUN useradd --create-home --uid 10001 todo
COPY --from=build /opt/todo-engine /opt/todo-engine
ENV PATH=/opt/todo-engine/bin:$PATH
USER 10001
WORKDIR /home/todo
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s \
    CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
# The container's arguments are further options of `serve`.
ENTRYPOINT ["sh", "-c", "todo-engine db upgrade && exec todo-engine serve --host 0.0.0.0 \"$@\"", "serve"]
