FROM python:3.12-slim

# A layer of its own, because torch is most of the image. PyPI's build is the one for CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-cache-dir --index-url "$TORCH_INDEX" torch

COPY . /source
RUN pip install --no-cache-dir /source \
    && useradd --create-home deadpan \
    && install -d -o deadpan /data /key /models

USER deadpan
WORKDIR /home/deadpan
COPY config.toml .
# These put the default database, key and model folders on separate volumes.
ENV XDG_DATA_HOME=/data XDG_CONFIG_HOME=/key HF_HOME=/models
VOLUME ["/data", "/key", "/models"]
CMD ["deadpan", "run", "--config", "config.toml"]
