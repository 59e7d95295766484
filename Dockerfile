FROM debian:bookworm-slim

# PoCL computes on the CPU. The vendor file finds an NVIDIA card once `--gpus all` has mounted its driver.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates pocl-opencl-icd python3-venv && apt-get clean
RUN mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility

COPY pyproject.toml README.md LICENSE /opt/source/
COPY app /opt/source/app
RUN /usr/bin/python3 -m venv /opt/opmatrix && /opt/opmatrix/bin/pip install --no-cache-dir /opt/source
RUN install -d -o 10001 -g 10001 /home/opmatrix

USER 10001:10001
# On this address the server starts only with OPMATRIX_API_KEY, or with --no-auth.
ENV HOME=/home/opmatrix PATH=/opt/opmatrix/bin:/usr/bin:/bin OPMATRIX_HOST=0.0.0.0 OPMATRIX_PORT=8000
EXPOSE 8000
HEALTHCHECK --start-period=20s --timeout=5s CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['OPMATRIX_PORT'])); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
CMD ["opmatrix", "serve"]
