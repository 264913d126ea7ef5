FROM python:3.11-slim AS build
COPY . /src
RUN python -m venv /opt/rtdetect && /opt/rtdetect/bin/pip install --no-cache-dir /src

FROM python:3.11-slim
COPY --from=build /opt/rtdetect /opt/rtdetect
ENV PATH=/opt/rtdetect/bin:$PATH NUMBA_CACHE_DIR=/var/cache/rtdetect RTDETECT_KEYS=/data/keys
RUN useradd --uid 10001 --groups video rtdetect \
    && install -d -o rtdetect /var/cache/rtdetect /data
USER 10001
WORKDIR /data
# Compiles the kernels now. On another kind of CPU they compile again, so the cache stays writable.
RUN rtdetect demo --fast

EXPOSE 8571
HEALTHCHECK --start-period=120s \
    CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8571, timeout=5); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["rtdetect"]
CMD ["live", "browser", "--host", "0.0.0.0", "--port", "8571"]
