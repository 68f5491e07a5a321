FROM python:3.13-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/stilltrue && /opt/stilltrue/bin/pip install --no-cache-dir --constraint requirements.txt .

FROM python:3.13-slim
# tini passes signals on, and reaps the parsers of an analysis that was killed.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home stilltrue \
    && install --directory --owner stilltrue --group stilltrue --mode 700 /var/lib/stilltrue
COPY --from=build /opt/stilltrue /opt/stilltrue
ENV PATH=/opt/stilltrue/bin:$PATH STILLTRUE_HOME=/var/lib/stilltrue
USER 10001
WORKDIR /var/lib/stilltrue
EXPOSE 8765
ENTRYPOINT ["tini", "--"]
CMD ["stilltrue", "serve", "--host", "0.0.0.0", "--port", "8765"]
